package io.lake.qa.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Ports;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** A real PostgreSQL from conda-forge, on 127.0.0.1, with logical replication. */
final class Postgres {
  private final Path directory;
  private final int port;

  /** Other users must be able to reach the directory. */
  Postgres(Path directory) throws IOException, InterruptedException {
    this.directory = directory;
    try (ServerSocket free = Ports.reserve()) {
      port = free.getLocalPort();
    }
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    run(
        List.of(
            "micromamba", "create", "-yq", "-p", "./server", "-c", "conda-forge", "postgresql=17"));
    program("initdb", "-D", "data", "-U", "lake", "-A", "trust", "-E", "UTF8", "--no-sync");
    Files.write(
        directory.resolve("data/postgresql.conf"),
        List.of(
            "listen_addresses = '127.0.0.1'",
            "port = " + port,
            "unix_socket_directories = ''",
            "wal_level = logical",
            "fsync = off"));
    program("pg_ctl", "-D", "data", "-l", "log.txt", "start");
  }

  int port() {
    return port;
  }

  /** Runs statements, and returns the last one's rows with bars between their values. */
  List<String> sql(String statements) throws IOException, InterruptedException {
    String url = "postgresql://lake@127.0.0.1:" + port + "/postgres";
    return program("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", statements, url)
        .lines()
        .toList();
  }

  void stop() throws IOException, InterruptedException {
    program("pg_ctl", "-D", "data", "-m", "immediate", "stop");
  }

  private String program(String name, String... arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    // The server refuses to run as root.
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    }
    command.add(directory.resolve("server/bin").resolve(name).toString());
    command.addAll(List.of(arguments));
    return run(command);
  }

  private String run(List<String> command) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder.environment().put("LC_ALL", "C");
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s: %s", command, output).isZero();
    return output;
  }
}
