package io.lake.replicate.database;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The JDBC connections to one database, which another thread may cut. */
public final class Connections implements AutoCloseable {
  /** Makes something of the current row. */
  public interface Mapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  private final Set<Connection> open = ConcurrentHashMap.newKeySet();
  private final Address address;
  private final Driver driver;
  private final String url;

  public Connections(Address address, Driver driver, String url) {
    this.address = address;
    this.driver = driver;
    this.url = url;
  }

  public Connection open(Map<String, String> settings, List<String> statements)
      throws SQLException {
    Properties properties = new Properties();
    properties.putAll(settings);
    properties.setProperty("user", address.user());
    properties.setProperty("password", address.password());
    for (Connection earlier : List.copyOf(open)) {
      if (earlier.isClosed()) {
        open.remove(earlier);
      }
    }
    Connection connection = requireNonNull(driver.connect(url, properties));
    open.add(connection);
    for (String statement : statements) {
      run(connection, statement);
    }
    return connection;
  }

  public static void run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  public static <T> List<T> query(
      Connection connection, String sql, Mapper<T> mapper, String... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setString(i + 1, parameters[i]);
      }
      try (ResultSet rows = statement.executeQuery()) {
        List<T> result = new ArrayList<>();
        while (rows.next()) {
          result.add(mapper.map(rows));
        }
        return result;
      }
    }
  }

  /** The first column of a query's rows, with empty text for null. */
  public static List<String> texts(Connection connection, String sql, String... parameters)
      throws SQLException {
    return query(connection, sql, row -> requireNonNullElse(row.getString(1), ""), parameters);
  }

  public static String text(Connection connection, String sql, String... parameters)
      throws SQLException {
    return texts(connection, sql, parameters).stream().findFirst().orElse("");
  }

  @Override
  public void close() {
    for (Connection connection : open) {
      try {
        connection.abort(Runnable::run);
      } catch (SQLException alreadyGone) {
        // The server notices by itself.
      }
    }
  }
}
