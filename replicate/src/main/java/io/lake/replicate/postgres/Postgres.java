package io.lake.replicate.postgres;

import static io.lake.replicate.database.Connections.query;
import static io.lake.replicate.database.Connections.run;
import static io.lake.replicate.database.Connections.text;
import static io.lake.replicate.database.Connections.texts;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.replicate.database.Address;
import io.lake.replicate.database.ChangeLog;
import io.lake.replicate.database.Connections;
import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Selection;
import io.lake.replicate.model.TableName;
import io.lake.table.Snapshot;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.util.PSQLState;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A PostgreSQL database, in which replication has one publication and one slot of the same name.
 */
public final class Postgres implements Database {
  /**
   * Values are text, so copies and the log must spell them alike, whatever the server's defaults.
   */
  private static final List<String> SESSION =
      List.of(
          "SET TimeZone = 'UTC'",
          "SET IntervalStyle = 'iso_8601'",
          "SET bytea_output = 'hex'",
          "SET extra_float_digits = 3",
          "SET search_path = pg_catalog",
          "SET statement_timeout = 0",
          "SET idle_in_transaction_session_timeout = 0",
          "SET row_security = off");

  private static final Logger LOG = LoggerFactory.getLogger(Postgres.class);
  private static final int OLDEST_VERSION = 13;
  private static final int SLOTS_NEEDED = 2;

  private final Address address;
  private final Selection selection;
  private final String name;
  private final Connections connections;
  private final Connection control;

  /** Connects. The name is that of the slot and the publication, and needs no quotes. */
  public Postgres(Address address, Selection selection, String name) throws SQLException {
    this.address = address;
    this.selection = selection;
    this.name = name;
    connections =
        new Connections(
            address,
            new org.postgresql.Driver(),
            "jdbc:postgresql://"
                + address.host()
                + ":"
                + address.port()
                + "/"
                + URLEncoder.encode(address.database(), UTF_8));
    control = connect(false);
  }

  @Override
  public String identity() throws SQLException {
    return text(
        control, "SELECT system_identifier || '/' || current_database() FROM pg_control_system()");
  }

  @Override
  public List<String> problems() throws SQLException {
    List<String> problems = new ArrayList<>();
    String user = PostgresCatalog.quote(address.user());
    if (control.getMetaData().getDatabaseMajorVersion() < OLDEST_VERSION) {
      return List.of("The server is older than PostgreSQL " + OLDEST_VERSION + ". Upgrade it.");
    }
    if (holds("pg_is_in_recovery()")) {
      return List.of("The server is a standby. Connect to its primary.");
    }
    if (!holds("current_setting('wal_level') = 'logical'")) {
      problems.add(
          "wal_level is not logical. Run this, and restart the server: ALTER SYSTEM SET wal_level = logical");
    }
    if (!holds(
        "(SELECT rolreplication OR rolsuper OR EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'USAGE')) FROM pg_roles WHERE rolname = current_user)")) {
      problems.add("The user cannot read the log. Run: ALTER ROLE " + user + " REPLICATION");
    }
    if (!isPublished() && !holds("has_database_privilege(current_database(), 'CREATE')")) {
      problems.add(
          "The user cannot create a publication. Run: GRANT CREATE ON DATABASE "
              + PostgresCatalog.quote(address.database())
              + " TO "
              + user);
    }
    Map<String, String> limits =
        Map.of(
            "max_replication_slots",
            "SELECT count(*) FROM pg_replication_slots WHERE slot_name NOT LIKE '" + name + "%'",
            "max_wal_senders",
            "SELECT count(*) FROM pg_stat_replication WHERE application_name <> '" + name + "'");
    for (Map.Entry<String, String> limit : new TreeMap<>(limits).entrySet()) {
      int needed = Integer.parseInt(text(control, limit.getValue())) + SLOTS_NEEDED;
      if (Integer.parseInt(text(control, "SELECT current_setting(?)", limit.getKey())) < needed) {
        problems.add(
            "%s leaves no room for two more. Run this, and restart the server: ALTER SYSTEM SET %s = %s"
                .formatted(limit.getKey(), limit.getKey(), needed));
      }
    }
    return problems;
  }

  @Override
  public Map<TableName, SourceTable> tables() throws SQLException {
    return tables("");
  }

  private Map<TableName, SourceTable> tables(String only) throws SQLException {
    run(control, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    try {
      return PostgresCatalog.read(control, selection, address.user(), name, only);
    } finally {
      run(control, "ROLLBACK");
    }
  }

  @Override
  public boolean tryLock() throws SQLException {
    return holds("pg_try_advisory_lock(hashtextextended('" + name + "', 0))");
  }

  @Override
  public List<String> footprint() {
    return List.of("the publication " + name, "the replication slot " + name);
  }

  @Override
  public void remove() throws SQLException {
    dropSlot();
    run(control, "DROP PUBLICATION IF EXISTS " + name);
  }

  @Override
  public boolean hasLogFrom(long position, String witness) throws SQLException {
    return isPublished()
        && !texts(
                control,
                "SELECT 1 FROM pg_replication_slots WHERE slot_name = ? AND wal_status <> 'lost' AND restart_lsn IS NOT NULL AND confirmed_flush_lsn <= ?::pg_lsn AND pg_current_wal_insert_lsn() >= ?::pg_lsn",
                name,
                lsn(position),
                lsn(position))
            .isEmpty();
  }

  @Override
  public long startLog() throws SQLException {
    dropSlot();
    if (!isPublished()) {
      run(control, "CREATE PUBLICATION " + name + " WITH (publish_via_partition_root = true)");
    }
    return LogSequenceNumber.valueOf(
            text(
                control, "SELECT lsn FROM pg_create_logical_replication_slot(?, 'pgoutput')", name))
        .asLong();
  }

  /**
   * Tables are listed one by one, since the database refuses updates to a published one whose rows
   * the log cannot name.
   */
  @Override
  public boolean publish(Collection<SourceTable> tables) throws SQLException {
    Map<String, String> surplus = new HashMap<>();
    query(
            control,
            "SELECT r.prrelid, r.prrelid::regclass::text FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE p.pubname = ?",
            row -> Map.entry(row.getString(1), row.getString(2)),
            name)
        .forEach(table -> surplus.put(table.getKey(), table.getValue()));
    List<String> changes = new ArrayList<>();
    for (SourceTable table : tables) {
      if (table.obstacle() == null && surplus.remove(table.shape().id()) == null) {
        changes.add("ADD TABLE ONLY " + PostgresCatalog.quote(table.name()));
      }
    }
    surplus.values().forEach(table -> changes.add("DROP TABLE ONLY " + table));
    for (String change : changes) {
      try {
        run(control, "ALTER PUBLICATION " + name + " " + change);
      } catch (SQLException e) {
        if (!PSQLState.UNDEFINED_TABLE.getState().equals(e.getSQLState())) {
          throw e;
        }
      }
    }
    return !changes.isEmpty();
  }

  /**
   * Taking a transaction id makes the statement write a commit record, which takes the log past the
   * position.
   */
  @Override
  public long now() throws SQLException {
    return LogSequenceNumber.valueOf(
            text(control, "SELECT pg_current_wal_insert_lsn(), pg_current_xact_id()"))
        .asLong();
  }

  /** A temporary slot is the one way to learn which position a snapshot is at. */
  @Override
  public Snapshot snapshot() throws SQLException {
    try (Connection replication = connect(true);
        Statement statement = replication.createStatement();
        ResultSet slot =
            statement.executeQuery(
                "CREATE_REPLICATION_SLOT "
                    + name
                    + "_"
                    + Long.toHexString(System.nanoTime())
                    + " TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT")) {
      slot.next();
      Connection reader = connect(false);
      run(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      run(reader, "SET TRANSACTION SNAPSHOT '" + slot.getString("snapshot_name") + "'");
      run(reader, "SAVEPOINT unlocked");
      return new PostgresSnapshot(
          reader,
          LogSequenceNumber.valueOf(slot.getString("consistent_point")).asLong(),
          PostgresCatalog.read(reader, selection, address.user(), name, ""),
          this::tables);
    }
  }

  @Override
  public ChangeLog follow(long position) throws SQLException {
    releaseSlot();
    Connection connection = connect(true);
    return new PostgresLog(
        connection,
        connection
            .unwrap(PGConnection.class)
            .getReplicationAPI()
            .replicationStream()
            .logical()
            .withSlotName(name)
            .withStartPosition(LogSequenceNumber.valueOf(position))
            .withSlotOption("proto_version", 1)
            .withSlotOption("publication_names", name)
            .withAutomaticFlush(false)
            .start());
  }

  @Override
  public void close() {
    connections.close();
  }

  private Connection connect(boolean replication) throws SQLException {
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "ApplicationName",
                name,
                "tcpKeepAlive",
                "true",
                "assumeMinServerVersion",
                "10",
                "prepareThreshold",
                "0"));
    if (address.sslMode() != null) {
      settings.put("sslmode", address.sslMode());
    }
    if (address.rootCertificate() != null) {
      settings.put("sslrootcert", address.rootCertificate());
    }
    if (replication) {
      settings.putAll(Map.of("replication", "database", "preferQueryMode", "simple"));
    }
    return connections.open(settings, SESSION);
  }

  private void dropSlot() throws SQLException {
    releaseSlot();
    texts(
        control,
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ?",
        name);
  }

  /**
   * Ends the server process of an earlier connection, which may not have noticed that it is gone.
   */
  private void releaseSlot() throws SQLException {
    while (!texts(
            control,
            "SELECT pg_terminate_backend(active_pid), pg_sleep(0.02) FROM pg_replication_slots WHERE slot_name = ? AND active",
            name)
        .isEmpty()) {
      LOG.debug("Waiting for the slot {}.", name);
    }
  }

  private boolean isPublished() throws SQLException {
    return !texts(control, "SELECT 1 FROM pg_publication WHERE pubname = ?", name).isEmpty();
  }

  private boolean holds(String condition) throws SQLException {
    return text(control, "SELECT " + condition).equals("t");
  }

  private static String lsn(long position) {
    return LogSequenceNumber.valueOf(position).asString();
  }
}
