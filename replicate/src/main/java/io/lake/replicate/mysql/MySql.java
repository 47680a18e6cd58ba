package io.lake.replicate.mysql;

import static io.lake.replicate.database.Connections.query;
import static io.lake.replicate.database.Connections.text;
import static io.lake.replicate.database.Connections.texts;
import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.network.DefaultSSLSocketFactory;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import io.lake.replicate.database.Address;
import io.lake.replicate.database.Connections;
import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Selection;
import io.lake.replicate.model.TableName;
import io.lake.table.Snapshot;
import io.lake.table.spi.common.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** A MySQL database. Replication creates nothing in it. */
public final class MySql implements Database {
  private static final List<String> SESSION =
      List.of(
          "SET time_zone = '+00:00', sql_mode = '', net_write_timeout = 86400, wait_timeout = 2147483, max_execution_time = 0",
          "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");

  private final Address address;
  private final Selection selection;
  private final String name;
  private final Connections connections;
  private final Connection control;

  /** When each log file that has been read was created, by the position of its start. */
  private final Map<Long, Long> creations = new ConcurrentHashMap<>();

  /** Connects. The name tells this replica from the database's others. */
  public MySql(Address address, Selection selection, String name) throws SQLException {
    this.address = address;
    this.selection = selection;
    this.name = name;
    connections =
        new Connections(
            address,
            new org.mariadb.jdbc.Driver(),
            "jdbc:mariadb://" + address.host() + ":" + address.port() + "/");
    control = connect();
  }

  @Override
  public String identity() throws SQLException {
    return text(control, "SELECT @@server_uuid") + "/" + address.database();
  }

  @Override
  public List<String> problems() throws SQLException {
    if (variable("version").matches(".*MariaDB.*|[1-7]\\..*")) {
      return List.of("The server is " + variable("version") + ", and Lake needs MySQL 8 or later.");
    }
    List<String> problems = new ArrayList<>();
    if (!variable("log_bin").equals("ON")) {
      problems.add("The server keeps no binary log. Start it without skip-log-bin.");
    }
    Map<String, String> settings =
        Map.of(
            "binlog_format",
            "ROW",
            "binlog_row_image",
            "FULL",
            "binlog_row_value_options",
            "",
            "binlog_transaction_compression",
            "OFF");
    for (Map.Entry<String, String> setting : new TreeMap<>(settings).entrySet()) {
      String value = variable(setting.getKey());
      if (!value.isEmpty() && !value.equals(setting.getValue())) {
        problems.add(
            "%s is %s. Run: SET PERSIST %s = '%s'"
                .formatted(setting.getKey(), value, setting.getKey(), setting.getValue()));
      }
    }
    List<String> grants = texts(control, "SHOW GRANTS");
    String user =
        text(
            control,
            "SELECT CONCAT(QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', 1)), '@', QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', -1)))");
    String tables = MySqlCatalog.quote(address.database()) + ".*";
    for (String privilege :
        List.of("REPLICATION SLAVE", "REPLICATION CLIENT", "SELECT", "LOCK TABLES")) {
      String scope = privilege.startsWith("REPLICATION") ? "*.*" : tables;
      if (grants.stream()
          .map(grant -> grant.replace("\\", ""))
          .noneMatch(
              grant ->
                  (grant.contains(privilege) || grant.contains("ALL PRIVILEGES"))
                      && (grant.contains(" ON *.* ") || grant.contains(" ON " + scope + " ")))) {
        problems.add(
            "The user lacks a privilege. Run: GRANT " + privilege + " ON " + scope + " TO " + user);
      }
    }
    if (problems.isEmpty()) {
      List<String> filters =
          query(control, statusQuery(), row -> List.of(row.getString(3), row.getString(4))).get(0);
      if ((!filters.get(0).isEmpty()
              && !List.of(filters.get(0).split(",", -1)).contains(address.database()))
          || List.of(filters.get(1).split(",", -1)).contains(address.database())) {
        problems.add(
            "The binary log leaves this database out. Start the server without binlog-do-db and binlog-ignore-db.");
      }
      if (!variable("log_replica_updates").equals("ON")
          && !variable("log_slave_updates").equals("ON")) {
        problems.add(
            "The binary log leaves out what this server replicates. Start it with log-replica-updates.");
      }
      if (texts(
              control,
              "SELECT 1 FROM information_schema.SCHEMATA WHERE BINARY SCHEMA_NAME = ?",
              address.database())
          .isEmpty()) {
        problems.add(
            "The server has no database "
                + Text.quote(address.database())
                + ". Check its name and case.");
      }
    }
    return problems;
  }

  @Override
  public Map<TableName, SourceTable> tables() throws SQLException {
    return readCatalog(null);
  }

  /** One chosen table as it is now. */
  Optional<SourceTable> table(TableName table) throws SQLException {
    return Optional.ofNullable(readCatalog(table.table()).get(table));
  }

  private Map<TableName, SourceTable> readCatalog(@Nullable String only) throws SQLException {
    return MySqlCatalog.read(
        control,
        address.database(),
        only,
        selection,
        variable("innodb_native_foreign_keys").equals("OFF"));
  }

  @Override
  public boolean tryLock() throws SQLException {
    return text(control, "SELECT GET_LOCK(?, 0)", name).equals("1");
  }

  @Override
  public List<String> footprint() {
    return List.of();
  }

  @Override
  public void remove() {}

  @Override
  public boolean hasLogFrom(long position, String witness) throws SQLException, IOException {
    if (fileOf(position).isEmpty()) {
      return false;
    }
    readCreation(position);
    return witness.isEmpty() || witness.equals(witnessOf(position));
  }

  /** When the position's file was created. */
  @Override
  public String witnessOf(long position) {
    return Objects.toString(creations.get(MySqlLog.fileStartOf(position)), "");
  }

  @Override
  public long startLog() throws SQLException, IOException {
    long position = now();
    readCreation(position);
    return position;
  }

  @Override
  public boolean publish(Collection<SourceTable> tables) {
    return false;
  }

  @Override
  public long now() throws SQLException {
    return query(
            control, statusQuery(), row -> MySqlLog.positionOf(row.getString(1), row.getLong(2)))
        .get(0);
  }

  @Override
  public Snapshot snapshot() throws SQLException {
    return new MySqlSnapshot(this, connect(), connect());
  }

  @Override
  public MySqlLog follow(long position) throws SQLException, IOException {
    BinaryLogClient client =
        new BinaryLogClient(address.host(), address.port(), address.user(), address.password());
    // The server ends the connection of any other reader with the same id.
    client.setServerId(Integer.toUnsignedLong(name.hashCode() | Integer.MIN_VALUE));
    client.setBinlogFilename(
        fileOf(position).orElseThrow(() -> new IOException("The binary log has been purged.")));
    client.setBinlogPosition(MySqlLog.offsetOf(position));
    client.setSSLMode(
        switch (sslMode()) {
          case "disable" -> SSLMode.DISABLED;
          case "require" -> SSLMode.REQUIRED;
          case "verify-ca" -> SSLMode.VERIFY_CA;
          default -> SSLMode.VERIFY_IDENTITY;
        });
    String authority = address.rootCertificate();
    if (authority != null && sslMode().startsWith("verify")) {
      client.setSslSocketFactory(trusting(Path.of(authority)));
    }
    return new MySqlLog(client, address.database(), position, creations);
  }

  @Override
  public void close() {
    connections.close();
  }

  private static DefaultSSLSocketFactory trusting(Path authority) throws IOException {
    byte[] pem = Files.readAllBytes(authority);
    return new DefaultSSLSocketFactory() {
      @Override
      protected void initSSLContext(SSLContext context) throws GeneralSecurityException {
        KeyStore store =
            KeyStore.Builder.newInstance(
                    KeyStore.getDefaultType(), null, new KeyStore.PasswordProtection(null))
                .getKeyStore();
        for (Certificate certificate :
            CertificateFactory.getInstance("X.509")
                .generateCertificates(new ByteArrayInputStream(pem))) {
          store.setCertificateEntry("authority" + store.size(), certificate);
        }
        TrustManagerFactory trust =
            TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        context.init(null, trust.getTrustManagers(), null);
      }
    };
  }

  private void readCreation(long position) throws SQLException, IOException {
    try (MySqlLog log = follow(MySqlLog.fileStartOf(position) + MySqlLog.FIRST_OFFSET)) {
      log.awaitCreation();
    }
  }

  private Optional<String> fileOf(long position) throws SQLException {
    long start = MySqlLog.fileStartOf(position);
    return query(control, "SHOW BINARY LOGS", row -> Map.entry(row.getString(1), row.getLong(2)))
        .stream()
        .filter(
            file ->
                MySqlLog.positionOf(file.getKey(), 0) == start
                    && MySqlLog.offsetOf(position) <= file.getValue())
        .map(Map.Entry::getKey)
        .findFirst();
  }

  private String statusQuery() throws SQLException {
    return variable("version").matches("8\\.[01]\\..*")
        ? "SHOW MASTER STATUS"
        : "SHOW BINARY LOG STATUS";
  }

  /** Empty if this version has no such variable. */
  private String variable(String variable) throws SQLException {
    return query(
            control,
            "SHOW GLOBAL VARIABLES WHERE Variable_name = ?",
            row -> row.getString(2),
            variable)
        .stream()
        .findFirst()
        .orElse("");
  }

  private String sslMode() {
    return requireNonNullElse(address.sslMode(), "require");
  }

  private Connection connect() throws SQLException {
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "sslMode",
                sslMode().equals("require") ? "trust" : sslMode(),
                "allowPublicKeyRetrieval",
                Boolean.toString(sslMode().equals("disable")),
                "allowLocalInfile",
                "false"));
    if (address.rootCertificate() != null) {
      settings.put("serverSslCert", address.rootCertificate());
    }
    return connections.open(settings, SESSION);
  }
}
