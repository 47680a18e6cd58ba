package io.lake.qa.databases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Ports;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A real database server from conda-forge, on 127.0.0.1. */
public abstract class Server {
  final Path directory;
  final int port;

  /** Other users must be able to reach the directory. */
  Server(Path directory, String condaPackage) throws IOException, InterruptedException {
    this.directory = directory;
    try (ServerSocket free = Ports.reserve()) {
      port = free.getLocalPort();
    }
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    run(
        List.of(
            "micromamba", "create", "-yq", "-p", "./server", "-c", "conda-forge", condaPackage));
  }

  public int port() {
    return port;
  }

  public Path programs() {
    return directory.resolve("server/bin");
  }

  /** A database's address, as {@code lake replicate} takes it. */
  public abstract String url(String user, String database);

  /** The schema in which a database's tables are made. */
  public abstract String schemaOf(String database);

  /** Connects as the user {@code lake}, who may do anything. */
  public abstract Connection connect(String database) throws SQLException;

  public abstract Connection create(String database) throws SQLException;

  public abstract void stop() throws IOException, InterruptedException;

  public static void execute(Connection database, String... statements) throws SQLException {
    try (Statement statement = database.createStatement()) {
      statement.setEscapeProcessing(false);
      for (String sql : statements) {
        statement.execute(sql);
      }
    }
  }

  /** A query's rows, with each value as text. */
  public static List<Map<String, String>> rows(Connection database, String query)
      throws SQLException {
    try (Statement statement = database.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      List<Map<String, String>> rows = new ArrayList<>();
      while (result.next()) {
        Map<String, String> row = new TreeMap<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.put(result.getMetaData().getColumnLabel(i), result.getString(i));
        }
        rows.add(row);
      }
      return rows;
    }
  }

  String run(List<String> command) throws IOException, InterruptedException {
    Process process = builder(command).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s: %s", command, output).isZero();
    return output;
  }

  ProcessBuilder builder(List<String> command) {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("PG") || name.startsWith("MYSQL"));
    builder.environment().put("LC_ALL", "C");
    return builder;
  }

  /** The servers refuse to run as root. */
  List<String> command(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    }
    command.add(programs().resolve(program).toString());
    command.addAll(List.of(arguments));
    return command;
  }
}
