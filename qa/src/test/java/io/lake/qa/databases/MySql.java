package io.lake.qa.databases;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/**
 * MySQL with its default settings for the binary log, and the certificates that it makes itself.
 */
public final class MySql extends Server {
  private final Process process;

  public MySql(Path directory) throws Exception {
    super(directory, "mysql-server=9.6");
    String data = "--datadir=" + directory.resolve("data");
    run(
        command(
            "mysqld",
            "--no-defaults",
            "--initialize-insecure",
            "--innodb-flush-method=nosync",
            data));
    Path first =
        Files.writeString(
            directory.resolve("first.sql"),
            "CREATE USER lake;\nGRANT ALL ON *.* TO lake WITH GRANT OPTION;\n");
    process =
        builder(
                command(
                    "mysqld",
                    "--no-defaults",
                    data,
                    "--bind-address=127.0.0.1",
                    "--port=" + port,
                    "--socket=socket",
                    "--mysqlx=OFF",
                    "--skip-name-resolve",
                    "--performance-schema=OFF",
                    "--default-time-zone=+05:30",
                    "--innodb-flush-method=nosync",
                    "--sync-binlog=0",
                    "--init-file=" + first))
            .redirectOutput(directory.resolve("log.txt").toFile())
            .start();
    Await.until(
        "MySQL",
        () -> {
          assertThat(process.isAlive()).as(Files.readString(directory.resolve("log.txt"))).isTrue();
          return Files.readString(directory.resolve("log.txt")).contains("ready for connections");
        });
  }

  public Path authority() {
    return directory.resolve("data/ca.pem");
  }

  @Override
  public String url(String user, String database) {
    return "mysql://" + user + "@127.0.0.1:" + port + "/" + database;
  }

  @Override
  public String schemaOf(String database) {
    return database;
  }

  @Override
  public Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:mariadb://127.0.0.1:" + port + "/" + database + "?sslMode=trust", "lake", "");
  }

  @Override
  public Connection create(String database) throws SQLException {
    try (Connection first = connect("")) {
      execute(first, "CREATE DATABASE " + database);
    }
    return connect(database);
  }

  @Override
  public void stop() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }
}
