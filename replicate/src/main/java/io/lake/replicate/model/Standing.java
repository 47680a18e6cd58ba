package io.lake.replicate.model;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.status.TableStatus;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far a replica is. It is committed with the rows, among the table's positions.
 *
 * @param generation the unbroken stretch of log that the position belongs to
 * @param position the table has every transaction before this place in the log, and no other
 * @param reason why it does not follow; empty if it does
 */
public record Standing(
    State state, String reason, String generation, long position, @Nullable Shape shape) {
  public static final Standing NONE = new Standing(State.COPYING, "", "", 0, null);

  private static final String VERSION = "replica.version";
  private static final String STATE = TableStatus.SOURCE_STATE;
  private static final String REASON = TableStatus.SOURCE_REASON;
  private static final String TIME = TableStatus.SOURCE_TIME;
  private static final String GENERATION = "replica.generation";
  private static final String POSITION = "replica.position";
  private static final String SHAPE = "replica.shape";

  /** What the job does with a table's changes. */
  public enum State {
    FOLLOWING,
    /** It passes over them, as the table is to be copied. */
    COPYING,
    /** It passes over them until an obstacle in the source is gone, and then copies the table. */
    BLOCKED,
    /** It passes over them until the user asks for a new copy. */
    STOPPED,
    /** The table has left the source or the selection, and its replica is kept. */
    DROPPED
  }

  /** Empty if the table is no replica. */
  public static Optional<Standing> of(TableLocation table) throws IOException {
    Storage storage = table.open();
    Map<String, String> values = Tables.exists(storage) ? Tables.positions(storage) : Map.of();
    if (!values.containsKey(VERSION)) {
      return Optional.empty();
    }
    if (!"1".equals(values.get(VERSION))) {
      throw new LakeException("Table " + table + " was replicated by a newer Lake. Use that one.");
    }
    String shape = values.getOrDefault(SHAPE, "");
    return Optional.of(
        new Standing(
            State.valueOf(requireNonNull(values.get(STATE)).toUpperCase(Locale.ROOT)),
            values.getOrDefault(REASON, ""),
            values.getOrDefault(GENERATION, ""),
            Long.parseLong(values.getOrDefault(POSITION, "0")),
            shape.isEmpty() ? null : Documents.read(shape, Shape.class)));
  }

  public Standing in(State next, String why) {
    return new Standing(next, why, generation, position, shape);
  }

  public Standing at(long next) {
    return new Standing(state, reason, generation, next, shape);
  }

  /** The positions that record all of this. */
  public Map<String, String> toPositions() {
    return Map.of(
        VERSION,
        "1",
        STATE,
        state.name().toLowerCase(Locale.ROOT),
        REASON,
        reason,
        GENERATION,
        generation,
        POSITION,
        Long.toString(position),
        SHAPE,
        shape == null ? "" : Documents.write(shape));
  }

  /**
   * The positions that record a move in the log.
   *
   * @param time when the database committed the last transaction, in epoch milliseconds
   */
  public static Map<String, String> moveTo(long position, long time) {
    return Map.of(POSITION, Long.toString(position), TIME, Long.toString(time));
  }
}
