package io.lake.qa;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Finds ports for servers that other processes will open. */
public final class Ports {
  // Below the range from which the system picks the local ports of connections. One of those could
  // take a server's port while it starts or restarts, even a client that is trying to reach it.
  private static final int FIRST = 20_000;
  private static final int COUNT = 10_000;

  private Ports() {}

  /** Holds a port on 127.0.0.1 until the socket is closed. */
  public static ServerSocket reserve() throws IOException {
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    for (int attempt = 1; ; attempt++) {
      try {
        return new ServerSocket(FIRST + ThreadLocalRandom.current().nextInt(COUNT), 1, loopback);
      } catch (BindException taken) {
        if (attempt == 100) {
          throw taken;
        }
      }
    }
  }
}
