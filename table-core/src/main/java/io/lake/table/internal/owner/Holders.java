package io.lake.table.internal.owner;

import io.lake.table.internal.journal.Holder;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;

/** Describes this process as a holder, and recognises holders that have died on this machine. */
public final class Holders {
  private static final String MACHINE = machine();

  private Holders() {}

  /** A job that takes checkpoints and has one leader for all its life. */
  public static Holder inThisProcess(String id, String description) {
    return inThisProcess(id, 0, Job.Recovery.CHECKPOINT, description);
  }

  public static Holder inThisProcess(
      String id, long attempt, Job.Recovery recovery, String description) {
    ProcessHandle process = ProcessHandle.current();
    String name = description + " (process " + process.pid() + " on " + hostName() + ")";
    return new Holder(id, attempt, recovery, name, MACHINE, process.pid(), startOf(process));
  }

  /** A wrong answer costs only the dead holder's next commit, which the fence refuses. */
  static boolean isKnownDead(Holder holder) {
    return !MACHINE.isEmpty()
        && MACHINE.equals(holder.machine())
        // Start times are derived from the wall clock, so two processes see them a little apart.
        && ProcessHandle.of(holder.processId())
            .filter(process -> Math.abs(startOf(process) - holder.processStart()) < 60_000)
            .isEmpty();
  }

  private static long startOf(ProcessHandle process) {
    return process.info().startInstant().map(Instant::toEpochMilli).orElse(0L);
  }

  // Process ids mean the same to two processes only within one boot and one namespace.
  private static String machine() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).trim()
          + "/"
          + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException | RuntimeException notLinux) {
      return "";
    }
  }

  // Not InetAddress.getLocalHost(), which can wait on a name server.
  private static String hostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).trim();
    } catch (IOException | RuntimeException notLinux) {
      return Objects.requireNonNullElse(System.getenv("HOSTNAME"), "an unnamed host");
    }
  }
}
