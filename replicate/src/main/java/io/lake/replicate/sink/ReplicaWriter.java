package io.lake.replicate.sink;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import io.lake.flink.internal.catalog.Warehouses;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.tables.OpenTable;
import io.lake.flink.internal.tables.TableSet;
import io.lake.replicate.model.Message;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.ShapeChange;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.Standing;
import io.lake.replicate.model.TableName;
import io.lake.table.LakeTable;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.Intent;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out the source's messages to one table. What the table cannot take stops it, and no
 * other.
 */
final class ReplicaWriter {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaWriter.class);
  private static final ShapeChange NO_CHANGE = new ShapeChange(false, Map.of(), Map.of());
  private static final Intent BRIEF = Intent.INSERT.withInput("replica");

  private static final Intent REPLACING =
      Intent.toOverwrite(Intent.Overwrite.TABLE).withInput("replica");

  private final TableName name;
  private final TableLocation location;
  private final ReplicaSettings settings;
  private final TableSet tables;
  private final LongSupplier barriers;

  /** What the next commit is to record. */
  private final Map<String, String> positions = new HashMap<>();

  /** As it will be after the next commit; null if only the table knows. */
  private @Nullable Standing standing;

  private @Nullable OpenTable table;
  private @Nullable ShapedRows rows;

  /** Whether the open session takes the place of all rows. */
  private boolean replacing;

  /** Whether it has a part of a transaction. */
  private boolean unsettled;

  /** Whether it has stopped, which a table that could not be made has no record of. */
  private boolean stopped;

  ReplicaWriter(TableName name, ReplicaSettings settings, TableSet tables, LongSupplier barriers) {
    this.name = name;
    this.location = name.in(settings.warehouse());
    this.settings = settings;
    this.tables = tables;
    this.barriers = barriers;
  }

  void accept(Message message, byte[] batch) throws Exception {
    try {
      if (message instanceof Message.Pause pause) {
        pause(pause.state(), pause.reason());
      } else if (message instanceof Message.Replace replace) {
        replace(replace);
      } else if (!stopped && message instanceof Message.Alter alter) {
        alter(alter);
      } else if (!stopped) {
        write((Message.Rows) message, batch);
      }
    } catch (RuntimeException e) {
      LakeException refusal =
          ExceptionUtils.findThrowable(e, LakeException.class)
              .filter(cause -> !CommitSession.isFenced(cause))
              .orElseThrow(() -> e);
      String reason =
          String.valueOf(refusal.getMessage())
              .replace(" Declare it as it is, or write to a new path.", "");
      LOG.warn(
          "{} has stopped. {} To copy it again, restart with --resnapshot {}.", name, reason, name);
      unsettled = true;
      pause(Standing.State.STOPPED, reason);
      stopped = true;
    }
  }

  /** The table, if it is open for commits at barriers. */
  Optional<OpenTable> streaming() {
    return Optional.ofNullable(replacing ? null : table);
  }

  void seal(long barrier) throws IOException {
    byte[] unused = requireNonNull(table).seal(barrier, Map.copyOf(positions));
    positions.clear();
  }

  /** Releases the table, and forgets all that is not committed. */
  void close() {
    if (table != null) {
      table.close();
    }
    table = null;
    rows = null;
    standing = null;
    replacing = false;
    unsettled = false;
    positions.clear();
  }

  private void write(Message.Rows message, byte[] batch) throws Exception {
    if (rows == null) {
      open();
    }
    Standing now = requireNonNull(standing);
    if (!replacing && now.position() != message.after()) {
      throw changedByOthers();
    }
    unsettled = true;
    requireNonNull(rows).write(batch);
    if (message.through() != Message.Rows.UNSETTLED) {
      unsettled = false;
      standing = now.at(message.through());
      positions.putAll(Standing.moveTo(message.through(), message.time()));
      if (replacing) {
        OpenTable whole = requireNonNull(table);
        inSession(() -> whole.commitAll(Map.copyOf(positions)));
        close();
      }
    }
  }

  private void open() throws Exception {
    Shape shape = requireNonNull(following().shape());
    SinkSettings wanted = settings.of(name, shape, NO_CHANGE, Set.of());
    if (!wanted.definition().equals(settings.ofStored(name).definition())) {
      throw new LakeException("Someone has altered the replica's columns.");
    }
    start(wanted, forChanges(BRIEF.with(Intent.Trait.ENDLESS), shape), shape);
    // Only now can nobody else change it.
    standing = following();
  }

  private static Intent forChanges(Intent intent, Shape shape) {
    return shape.omitsValues() ? intent.with(Intent.Trait.PARTIAL_ROWS) : intent;
  }

  private Standing following() throws IOException {
    return Standing.of(location)
        .filter(stored -> stored.state() == Standing.State.FOLLOWING)
        .orElseThrow(this::changedByOthers);
  }

  private IOException changedByOthers() {
    return new IOException(
        "Table " + location + " has been rolled back or replaced, so the job starts again.");
  }

  private void replace(Message.Replace message) throws Exception {
    close();
    stopped = false;
    Optional<Standing> stored = Standing.of(location);
    Shape shape = message.shape();
    if (!message.mayRecreate()) {
      stored.map(Standing::shape).ifPresent(old -> refuseExposure(old, shape));
    }
    SinkSettings wanted;
    try {
      if (stored.isEmpty()
          && Tables.exists(location.open())
          && !LakeTable.open(location.path(), location.settings()).snapshot().files().isEmpty()) {
        throw new LakeException("The table at " + location + " has rows, and is no replica.");
      }
      wanted =
          settings.of(
              name,
              shape,
              new ShapeChange(true, message.renames(), Map.of()),
              stored.map(Standing::shape).map(old -> retyped(old, shape)).orElse(Set.of()));
    } catch (LakeException e) {
      if (!message.mayRecreate() || !Tables.exists(location.open())) {
        throw e;
      }
      String kept = name.table() + "_until_" + System.currentTimeMillis() / 1000;
      Warehouses.rename(settings.warehouse(), name.schema(), name.table(), kept);
      LOG.warn("The old table at {} is kept beside it as {}.", location, kept);
      wanted = settings.of(name, shape, NO_CHANGE, Set.of());
    }
    start(wanted, message.wholeRows() ? REPLACING : forChanges(REPLACING, shape), shape);
    replacing = true;
    standing = new Standing(Standing.State.FOLLOWING, "", message.generation(), 0, shape);
    positions.putAll(standing.toPositions());
  }

  /** Columns are left out by name, so a rename would let one in. */
  private static void refuseExposure(Shape before, Shape after) {
    List<String> oldNames = before.columns().stream().map(SourceColumn::name).toList();
    List<String> newNames = after.columns().stream().map(SourceColumn::name).toList();
    Optional<String> hidden =
        oldNames.stream()
            .filter(name -> !before.keptNames().contains(name) && !newNames.contains(name))
            .findFirst();
    Optional<String> shown =
        after.keptNames().stream().filter(name -> !oldNames.contains(name)).findFirst();
    if (hidden.isPresent() && shown.isPresent()) {
      throw new LakeException(
          "The new column %s may be %s, which is left out. If so, add it to --exclude-columns."
              .formatted(Text.quote(shown.get()), Text.quote(hidden.get())));
    }
  }

  /** The columns that have been dropped, and added again with another type. */
  private static Set<String> retyped(Shape before, Shape after) {
    return after.kept().stream()
        .filter(
            column ->
                before.kept().stream()
                    .anyMatch(
                        old ->
                            old.name().equals(column.name())
                                && !old.storedAs().equals(column.storedAs())
                                && !(old.id().equals(column.id())
                                    && before.id().equals(after.id()))))
        .map(SourceColumn::name)
        .collect(Collectors.toSet());
  }

  private void alter(Message.Alter message) throws Exception {
    Shape shape = message.shape();
    Standing before = standing != null ? standing : following();
    Standing after =
        new Standing(Standing.State.FOLLOWING, "", before.generation(), before.position(), shape);
    if (shape.replicaType().equals(requireNonNull(before.shape()).replicaType())
        && message.change().renames().isEmpty()) {
      record(after);
      return;
    }
    // The schema and the shape take two commits. After a crash between them, the table is copied.
    record(before.in(Standing.State.COPYING, "its columns are being changed"));
    start(settings.of(name, shape, message.change(), Set.of()), BRIEF, null);
    record(after);
  }

  private void pause(Standing.State state, String reason) throws Exception {
    if (replacing || unsettled) {
      close();
    }
    Standing before = standing != null ? standing : Standing.of(location).orElse(null);
    boolean ownsEmptyTable =
        before == null
            && state == Standing.State.STOPPED
            && Tables.exists(location.open())
            && LakeTable.open(location.path(), location.settings()).snapshot().files().isEmpty();
    if (before != null || ownsEmptyTable) {
      record(requireNonNullElse(before, Standing.NONE).in(state, reason));
    }
  }

  /** Commits the rows so far with a standing, and releases the table. */
  private void record(Standing next) throws Exception {
    if (table == null) {
      start(settings.ofStored(name), BRIEF, null);
    }
    OpenTable open = requireNonNull(table);
    positions.putAll(next.toPositions());
    inSession(
        () -> {
          long barrier = barriers.getAsLong();
          open.flush();
          seal(barrier);
          open.commit(barrier, false);
        });
    close();
  }

  /** Opens the table, for rows if a shape is given. */
  private void start(SinkSettings wanted, Intent intent, @Nullable Shape shape) throws Exception {
    inSession(
        () -> {
          OpenTable opened =
              tables.open(wanted.withIntent(intent), UUID.randomUUID().toString(), null);
          table = opened;
          rows =
              shape == null
                  ? null
                  : new ShapedRows(shape, opened.rows(), wanted.definition().schema());
        });
  }

  /**
   * A session's refusal is about other writers and not about the rows, so it is worth another try.
   */
  private static void inSession(ThrowingRunnable<Exception> step) throws Exception {
    try {
      step.run();
    } catch (LakeException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
