package io.lake.qa.databases;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** PostgreSQL with logical replication. Users other than {@code lake} need TLS and a password. */
public final class Postgres extends Server {
  public Postgres(Path directory) throws IOException, InterruptedException {
    super(directory, "postgresql=17");
    run(command("initdb", "-D", "data", "-U", "lake", "-A", "trust", "-E", "UTF8", "--no-sync"));
    run(
        command(
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-subj",
            "/CN=127.0.0.1",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-keyout",
            "data/server.key",
            "-out",
            "data/server.crt"));
    Files.write(
        directory.resolve("data/pg_hba.conf"),
        List.of("host all lake 127.0.0.1/32 trust", "hostssl all all 127.0.0.1/32 scram-sha-256"));
    Files.write(
        directory.resolve("data/postgresql.conf"),
        List.of(
            "listen_addresses = '127.0.0.1'",
            "port = " + port,
            "unix_socket_directories = ''",
            "wal_level = logical",
            "max_replication_slots = 30",
            "ssl = on",
            "fsync = off"));
    run(command("pg_ctl", "-D", "data", "-l", "log.txt", "start"));
  }

  public Path certificate() {
    return directory.resolve("data/server.crt");
  }

  /** Runs statements, and returns the last one's rows with bars between their values. */
  public List<String> sql(String statements) throws IOException, InterruptedException {
    return run(command(
            "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", statements, url("lake", "postgres")))
        .lines()
        .toList();
  }

  public void restart() throws IOException, InterruptedException {
    run(command("pg_ctl", "-D", "data", "-l", "log.txt", "-m", "immediate", "restart"));
  }

  @Override
  public String url(String user, String database) {
    return "postgres://" + user + "@127.0.0.1:" + port + "/" + database;
  }

  @Override
  public String schemaOf(String database) {
    return "public";
  }

  @Override
  public Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:" + port + "/" + database, "lake", "");
  }

  @Override
  public Connection create(String database) throws SQLException {
    try (Connection first = connect("postgres")) {
      execute(first, "CREATE DATABASE " + database);
    }
    return connect(database);
  }

  @Override
  public void stop() throws IOException, InterruptedException {
    run(command("pg_ctl", "-D", "data", "-m", "immediate", "stop"));
  }
}
