package io.lake.replicate.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.replicate.database.Database;
import io.lake.replicate.model.Documents;
import io.lake.replicate.model.Standing;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;

/**
 * How far all replicas of a warehouse are. A table records its position only when it has changes,
 * so this says from where the log is needed.
 *
 * @param source the database's identity
 * @param generation names an unbroken stretch of log
 * @param position no table lacks a transaction before it; {@link #NONE} while the log is being set
 *     up
 * @param witness see {@link Database#witnessOf}
 * @param tables the least position that each replica can be at, by its path; or {@link #AGAIN}
 */
public record Progress(
    int version,
    String source,
    String generation,
    long position,
    String witness,
    Map<String, Long> tables) {
  static final long NONE = -1;

  /** Says that the user has asked for a new copy of a table. */
  public static final long AGAIN = -2;

  private static final String PATH = ".lake/replica.json";
  private static final int VERSION = 1;

  /** For a stretch of log that has yet to begin. */
  public static Progress fresh(String source) {
    return new Progress(VERSION, source, UUID.randomUUID().toString(), NONE, "", Map.of());
  }

  public static Optional<Progress> read(TableLocation warehouse) throws IOException {
    Storage storage = warehouse.open();
    if (!storage.exists(PATH)) {
      return Optional.empty();
    }
    try {
      Progress progress = Documents.read(new String(storage.read(PATH), UTF_8), Progress.class);
      if (progress.version == VERSION) {
        return Optional.of(progress);
      }
      throw new IllegalArgumentException("version " + progress.version);
    } catch (IllegalArgumentException e) {
      throw new LakeException(
          warehouse
              + "/"
              + PATH
              + " is damaged, or from a newer Lake. Use that Lake, or delete the file to have every table copied again.",
          e);
    }
  }

  public void write(TableLocation warehouse) throws IOException {
    warehouse.open().replace(PATH, Documents.write(this).getBytes(UTF_8));
  }

  /** The same, further on. */
  public Progress with(long next, Map<String, Long> moved) {
    Map<String, Long> all = new TreeMap<>(tables);
    all.putAll(moved);
    return new Progress(version, source, generation, next, witness, all);
  }

  /** The same tables, in a stretch of log that has yet to begin. */
  public Progress restarted(String identity) {
    return fresh(identity).with(NONE, tables);
  }

  boolean hasBegun() {
    return position != NONE;
  }

  Progress witnessedBy(Database database) {
    return new Progress(
        version, source, generation, position, database.witnessOf(position), tables);
  }

  /** Whether the database can go on from here. */
  public boolean isInLogOf(Database database) throws SQLException, IOException {
    return hasBegun() && database.hasLogFrom(position, witness);
  }

  /**
   * Whether a replica lacks no change from before {@link #position}, as it would after a rollback.
   */
  boolean covers(String table, Standing standing) {
    return standing.generation().equals(generation)
        && standing.position() >= tables.getOrDefault(table, position);
  }
}
