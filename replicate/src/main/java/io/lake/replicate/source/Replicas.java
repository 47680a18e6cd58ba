package io.lake.replicate.source;

import static java.util.Objects.requireNonNull;

import io.lake.replicate.database.ChangeLog;
import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Message;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.ShapeChange;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.Standing;
import io.lake.replicate.model.TableName;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what each event of the log means for each table.
 *
 * <p>Neither database logs all that a statement does to a table, so its catalog is read too. That
 * shows the present, while the log may be behind. What it shows is therefore acted on once the log
 * has caught up with the look, or has a row in the new shape. Whatever is in doubt has the table
 * copied again.
 */
final class Replicas implements ChangeLog.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);

  private final Database database;
  private final Outbox outbox;
  private final String generation;
  private final Map<TableName, Replica> byName = new LinkedHashMap<>();
  private final Map<String, Replica> byId = new HashMap<>();

  /** The tables with no replica whose obstacles have been told. */
  private final Set<TableName> named = new HashSet<>();

  private Map<TableName, SourceTable> seen = Map.of();

  /** The position at which the catalog showed {@link #seen}; the greatest once that is acted on. */
  private long seenAt = Long.MAX_VALUE;

  private long transaction;

  Replicas(Database database, Outbox outbox, String generation) {
    this.database = database;
    this.outbox = outbox;
    this.generation = generation;
  }

  /** Finds out where the replicas stand. */
  void load(TableLocation warehouse, Progress progress) throws IOException, SQLException {
    Set<TableName> names = new LinkedHashSet<>();
    database.tables().values().stream()
        .filter(table -> table.obstacle() == null)
        .forEach(table -> names.add(table.name()));
    progress.tables().keySet().forEach(path -> names.add(TableName.ofPath(path)));
    for (TableName name : names) {
      Replica replica = new Replica(name);
      byName.put(name, replica);
      Standing standing = Standing.of(name.in(warehouse)).orElse(Standing.NONE);
      Shape shape = standing.shape();
      if (shape != null && standing.state() == Standing.State.FOLLOWING) {
        reshape(replica, shape);
      } else if (shape != null) {
        replica.take(shape);
      }
      replica.position = standing.position();
      replica.state = standing.state();
      replica.asked = Objects.equals(progress.tables().get(name.path()), Progress.AGAIN);
      if (replica.asked) {
        pause(replica, Standing.State.COPYING, "a new copy was asked for");
      } else if (replica.follows() && !progress.covers(name.path(), standing)) {
        lose(replica, "the log does not go on from where the replica is");
      }
    }
    look();
  }

  /** Reads the catalog. */
  void look() throws SQLException {
    seen = database.tables();
    if (database.publish(seen.values())) {
      seen = database.tables();
    }
    seenAt = database.now();
    for (SourceTable table : seen.values()) {
      if (table.obstacle() == null) {
        Replica replica = byName.computeIfAbsent(table.name(), Replica::new);
        if (replica.state == Standing.State.DROPPED || replica.state == Standing.State.BLOCKED) {
          pause(replica, Standing.State.COPYING, "it is back in the source");
        }
      } else if (!byName.containsKey(table.name()) && named.add(table.name())) {
        LOG.warn("{} is not replicated, as {}.", table.name(), table.obstacle());
      }
    }
    byName.values().stream()
        .filter(replica -> replica.state == Standing.State.COPYING)
        .forEach(this::inSource);
  }

  /** Whether the last look is acted on. */
  boolean isCurrent() {
    return seenAt == Long.MAX_VALUE;
  }

  List<Replica> toCopy() {
    return byName.values().stream()
        .filter(replica -> replica.state == Standing.State.COPYING)
        .toList();
  }

  /** Says that the rows which follow take the place of a table's. */
  void replace(Replica replica, Shape shape, boolean copied) {
    Shape old = replica.shape();
    outbox.send(
        replica,
        new Message.Replace(
            generation,
            shape,
            old == null ? Map.of() : ShapeChange.between(old, shape).renames(),
            replica.asked,
            copied));
    replica.asked = false;
    reshape(replica, shape);
    replica.state = Standing.State.FOLLOWING;
  }

  @Override
  public void begin(long position) {
    catchUp(position);
    transaction = position;
    outbox.begin();
  }

  @Override
  public @Nullable Shape expect(String table, @Nullable List<String> signature)
      throws SQLException {
    Replica replica = byId.get(table);
    if (replica == null || !lacksTransaction(replica)) {
      return null;
    }
    if (signature != null && !replica.has(signature)) {
      look();
      Shape now = inSource(replica);
      if (now != null && now.signature().equals(signature)) {
        follow(replica, requireNonNull(replica.shape()), now);
      } else if (now != null) {
        lose(replica, "its columns have changed more than once");
      }
    }
    return replica.follows() ? replica.shape() : null;
  }

  @Override
  public void change(String table, byte @Nullable [][] before, byte @Nullable [][] after)
      throws IOException {
    Replica replica = requireNonNull(byId.get(table));
    boolean moves = before != null && (after == null || !replica.isSameKey(before, after));
    if (after != null
        && (moves || !requireNonNull(replica.shape()).omitsValues())
        && replica.omitsValues(after)) {
      lose(
          replica,
          "the log has left out a large value of a row with a new key. REPLICA IDENTITY FULL avoids that");
      return;
    }
    if (moves) {
      outbox.add(replica, true, requireNonNull(before));
    }
    if (after != null) {
      outbox.add(replica, false, after);
    }
  }

  @Override
  public void truncate(String table) {
    Replica replica = requireNonNull(byId.get(table));
    replace(replica, requireNonNull(replica.shape()), false);
    outbox.touch(replica);
  }

  @Override
  public void alter(
      String table, Map<String, String> renames, Set<String> added, Set<String> dropped)
      throws SQLException {
    Replica replica = requireNonNull(byId.get(table));
    look();
    Shape now = inSource(replica);
    if (now == null) {
      return;
    }
    Shape before = requireNonNull(replica.shape()).withIds(renames);
    Map<String, String> expected = declaredTypes(before);
    Map<String, String> found = declaredTypes(now);
    if (added.stream().allMatch(column -> found.remove(column) != null)
        && dropped.stream().allMatch(column -> expected.remove(column) != null)
        && expected.equals(found)) {
      follow(replica, before, now);
      if (replica.follows()) {
        outbox.touch(replica);
      }
    } else {
      lose(replica, "its columns have changed more than once");
    }
  }

  @Override
  public void lose(Predicate<TableName> tables, String reason) {
    byName.values().stream()
        .filter(replica -> lacksTransaction(replica) && tables.test(replica.name))
        .forEach(replica -> lose(replica, reason));
  }

  @Override
  public void reach(long position, long time) throws IOException {
    outbox.reach(position, time);
    catchUp(position);
  }

  private boolean lacksTransaction(Replica replica) {
    return replica.follows() && transaction >= replica.position;
  }

  private void catchUp(long position) {
    if (position >= seenAt) {
      seenAt = Long.MAX_VALUE;
      for (Replica replica : byName.values()) {
        Shape now = replica.follows() ? inSource(replica) : null;
        if (now != null && !now.equals(replica.shape())) {
          follow(replica, requireNonNull(replica.shape()), now);
        }
      }
    }
  }

  /**
   * The shape that was last seen. If the table cannot be replicated any more, pauses it and returns
   * null.
   */
  private @Nullable Shape inSource(Replica replica) {
    SourceTable table = seen.get(replica.name);
    if (table == null) {
      LOG.warn("{} is dropped, renamed or no longer chosen. Its replica is kept.", replica.name);
      pause(replica, Standing.State.DROPPED, "it is dropped, renamed or no longer chosen");
    } else if (table.obstacle() != null) {
      LOG.warn("{} is not replicated, as {}.", replica.name, table.obstacle());
      pause(replica, Standing.State.BLOCKED, table.obstacle());
    } else {
      return table.shape();
    }
    return null;
  }

  private void follow(Replica replica, Shape before, Shape now) {
    ShapeChange change = ShapeChange.between(before, now);
    if (change.needsCopy()) {
      lose(replica, "a statement may have changed its rows with no word in the log");
    } else if (replica.touched) {
      lose(replica, "one transaction has changed first its rows and then its columns");
    } else {
      outbox.send(replica, new Message.Alter(now, change));
      reshape(replica, now);
    }
  }

  private void lose(Replica replica, String reason) {
    LOG.warn("{} will be copied again, as {}.", replica.name, reason);
    pause(replica, Standing.State.COPYING, reason);
  }

  private void pause(Replica replica, Standing.State state, String reason) {
    outbox.send(replica, new Message.Pause(state, reason));
    replica.state = state;
  }

  private void reshape(Replica replica, Shape shape) {
    byId.values().remove(replica);
    replica.take(shape);
    // A table that was renamed has the id of the replica that it has left.
    Replica other = byId.put(shape.id(), replica);
    if (other != null && other.follows()) {
      lose(other, "it has been renamed");
    }
  }

  private static Map<String, String> declaredTypes(Shape shape) {
    return new HashMap<>(
        shape.columns().stream()
            .collect(Collectors.toMap(SourceColumn::id, SourceColumn::declared)));
  }
}
