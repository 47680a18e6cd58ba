package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.write.Change;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Where a row's values come from that its own change event did not send, such as unchanged TOAST
 * values.
 *
 * <p>Say that event 3 leaves {@code doc} out and arrives before event 2, which set it. The row then
 * keeps the {@code doc} of event 1, and notes that origin. Event 2 is too late to replace the row,
 * but it follows the origin, so it sets {@code doc} and becomes the origin. A repeat of event 1
 * does not follow that, and changes nothing.
 *
 * <p>This is stored in the place of the row's {@link LogPosition}, as version 2 of that format: the
 * version byte, the row's own position with a length, and then the origins. Each is a byte that is
 * 1 if the key had no row or tombstone, a position and an ordering value with a length each, and a
 * count and the ids of its columns.
 */
final class KeptValues {
  /**
   * The event, or the row of another writer, that last set some columns.
   *
   * @param blank whether nothing has set them, so that any event follows
   * @param position empty if it had none
   */
  @SuppressWarnings("ArrayRecordComponent") // No two are ever compared.
  private record Origin(boolean blank, byte[] position, byte[] ordering, Set<String> columns) {
    /** Positive if an event follows this, and zero if there is no telling. */
    int orderOf(Change event) {
      int inLog = blank ? 1 : LogPosition.order(event.logPosition(), Bytes.of(position));
      if (inLog != 0) {
        return inLog;
      }
      boolean samePosition = event.logPosition().compare(position) == 0;
      if (event.isDelete() || (samePosition && position.length > 0)) {
        return -1;
      }
      int byValue = event.isUnordered() ? 0 : event.ordering().compare(ordering);
      // Of two events with no position, the later arrival wins a tie, as it does with whole rows.
      return byValue == 0 && samePosition ? 1 : byValue;
    }
  }

  private byte[] position;
  private final List<Origin> origins = new ArrayList<>();

  /** Reads what a row has as its log position, which may be a plain one or none. */
  KeptValues(Bytes stored) {
    if (!LogPosition.isWrapped(stored)) {
      position = stored.copy();
      return;
    }
    DatumInput in = new DatumInput().reset(stored);
    Bytes view = new Bytes();
    in.skip(1);
    position = in.readBytes(view).copy();
    while (in.remaining() > 0) {
      Origin origin =
          new Origin(
              in.readByte() != 0,
              in.readBytes(view).copy(),
              in.readBytes(view).copy(),
              new TreeSet<>());
      for (int left = in.readCount(); left > 0; left--) {
        origin.columns.add(in.readString());
      }
      origins.add(origin);
    }
  }

  /** Those of a key that has no row or tombstone, in some columns. */
  static KeptValues ofNewKey(Set<String> columns) {
    KeptValues values = new KeptValues(Bytes.NONE);
    values.origins.add(new Origin(true, new byte[0], new byte[0], new TreeSet<>(columns)));
    return values;
  }

  /**
   * Moves on to the row that a newer event makes.
   *
   * @param kept the ids of the columns that the event leaves as they are
   * @param ordering the ordering value of the row that it replaces
   */
  void advanceTo(Change event, Set<String> kept, Bytes ordering) {
    Set<String> fromRow = new TreeSet<>(kept);
    for (Origin origin : origins) {
      origin.columns.retainAll(kept);
      fromRow.removeAll(origin.columns);
    }
    origins.add(new Origin(false, position, ordering.copy(), fromRow));
    position = event.logPosition().copy();
  }

  /**
   * Makes an event that is older than the row the origin of the values that it has outdated, and
   * returns the ids of their columns.
   *
   * @param kept the ids of the columns that the event leaves as they are
   */
  Set<String> yieldTo(Change event, Set<String> kept) {
    Set<String> outdated = columnsOf(origin -> origin.orderOf(event) > 0, kept);
    origins.forEach(origin -> origin.columns.removeAll(outdated));
    origins.add(new Origin(false, event.logPosition().copy(), event.ordering().copy(), outdated));
    return outdated;
  }

  /**
   * Likewise the columns whose values may be older or newer than the event's. It changes nothing.
   */
  Set<String> inDoubt(Change event, Set<String> kept) {
    return columnsOf(origin -> origin.orderOf(event) == 0, kept);
  }

  private Set<String> columnsOf(Predicate<Origin> wanted, Set<String> except) {
    return origins.stream()
        .filter(wanted)
        .flatMap(origin -> origin.columns.stream())
        .filter(column -> !except.contains(column))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** A copy of a row that has no log position yet, with these in its place. */
  Change attachTo(Change row) {
    return new Change().wrap(Change.withLogPosition(Bytes.of(row.copy()), encode()));
  }

  private byte[] encode() {
    origins.removeIf(origin -> origin.columns.isEmpty());
    if (origins.isEmpty()) {
      return position;
    }
    DatumOutput out = new DatumOutput(128);
    out.writeByte(LogPosition.WRAPPED);
    out.writeBytes(Bytes.of(position));
    for (Origin origin : origins) {
      out.writeByte(origin.blank ? 1 : 0);
      out.writeBytes(Bytes.of(origin.position));
      out.writeBytes(Bytes.of(origin.ordering));
      out.writeLong(origin.columns.size());
      origin.columns.forEach(out::writeString);
    }
    return out.toByteArray();
  }
}
