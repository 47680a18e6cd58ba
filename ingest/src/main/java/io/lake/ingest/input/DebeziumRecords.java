package io.lake.ingest.input;

import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.time.DateTimeException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * The rows in Debezium's change events, with or without Kafka Connect's envelope of {@code schema}
 * and {@code payload}. Each has the column {@link Records#DELETED}.
 */
public final class DebeziumRecords extends MapRecords {
  private static final Pattern BLANK = Pattern.compile("0(\\.0*)?|false|1970-01-01.*");

  /** The connectors whose databases always log the whole old row. */
  private static final Set<String> WHOLE_ROWS = Set.of("mysql", "mariadb", "sqlserver");

  private record Part(Half half, Map<String, @Nullable Object> row) {}

  private final Records events;
  private final List<String> key;
  private final List<String> scope;
  private final List<String> ignored;
  private final boolean transformed;
  private final OldRows oldRows;
  private final Deque<Part> parts = new ArrayDeque<>();
  private final List<String> unsent = new ArrayList<>();

  /** The message being read, and the change event in it. */
  private Map<String, @Nullable Object> message = Map.of();

  private Map<?, ?> event = Map.of();

  public DebeziumRecords(Records events, InputSettings settings) {
    super(null);
    this.events = events;
    this.key = settings.identity().columns();
    this.scope =
        settings.identity().scope().stream()
            .filter(column -> ColumnNames.find(settings.identity().key(), column) < 0)
            .toList();
    this.ignored = settings.ignored();
    this.transformed = settings.keyColumns().isEmpty();
    this.oldRows = settings.oldRows();
    addColumns(List.of(DELETED));
  }

  @Override
  public Event event() {
    Object payload = message.getOrDefault("payload", message);
    boolean snapshot = "r".equals(ConnectValues.member(payload, "op"));
    return new Event(
        LogPositions.of(payload, snapshot), snapshot, !parts.isEmpty(), List.copyOf(unsent));
  }

  @Override
  public @Nullable LogicalType type(int column) {
    String name = columns().get(column);
    Object schema = message.get("schema");
    Object row = ConnectValues.member(message.get("payload"), "after");
    return ConnectTypes.ofColumn(
        ConnectValues.fieldOf(ConnectValues.fieldOf(schema, "after"), name),
        ConnectValues.member(row, name));
  }

  @Override
  protected @Nullable Map<String, @Nullable Object> read() throws IOException {
    half = Half.NONE;
    while (parts.isEmpty()) {
      if (!events.next()) {
        return null;
      }
      Map<String, @Nullable Object> members = new LinkedHashMap<>();
      for (int column = 0; column < events.columns().size(); column++) {
        if (events.has(column)) {
          members.put(events.columns().get(column), events.value(column));
        }
      }
      message = members;
      unsent.clear();
      parts.addAll(partsOfMessage());
      addColumns(unsent);
    }
    Part part = parts.remove();
    half = part.half();
    return part.row();
  }

  private List<Part> partsOfMessage() {
    Object payload = message.containsKey("payload") ? message.get("payload") : message;
    if (payload == null) {
      return List.of();
    }
    if (!(payload instanceof Map<?, ?> members) || !(members.get("op") instanceof String op)) {
      throw refuse("this is not a Debezium change event, which has 'op', 'before' and 'after'.");
    }
    event = members;
    return switch (op) {
      case "c" -> List.of(new Part(Half.NONE, firstRow(row("after"))));
      case "r" -> List.of(new Part(notCreated(), firstRow(row("after"))));
      case "d" -> {
        Map<String, @Nullable Object> before = row("before");
        if (!oldRows.passesDeletes() && mayBeLeftOut(before)) {
          throw lacksOldRow();
        }
        requireScope(before);
        yield List.of(new Part(Half.NONE, before));
      }
      case "u" -> update();
      case "m" -> List.of();
      case "t" ->
          throw refuse(
              "the source table was truncated, which ingest does not apply. Truncate the table yourself, and pass over this event with --bad-rows set-aside.");
      default ->
          throw refuse("the operation " + Text.quote(String.valueOf(op)) + " is not c, r, u or d.");
    };
  }

  /**
   * Unlike a row that was just created, an update or a snapshot's row may be older than a delete.
   */
  private Half notCreated() {
    return oldRows.wanted() ? Half.NEW : Half.NONE;
  }

  /** A delete finds its row only if it has the real partition, where keys are unique in each. */
  private void requireScope(Map<String, @Nullable Object> before) {
    if (scope.isEmpty() || WHOLE_ROWS.contains(connector())) {
      return;
    }
    Object schema = ConnectValues.fieldOf(message.get("schema"), "before");
    List<String> sent =
        before.keySet().stream()
            .filter(name -> !isFiller(before.get(name), ConnectValues.fieldOf(schema, name)))
            .toList();
    boolean whole =
        sent.stream().anyMatch(name -> !name.equals(DELETED) && ColumnNames.find(key, name) < 0);
    List<String> all = List.copyOf(before.keySet());
    for (String column : scope) {
      // Under --transform, the input may have no column of that name.
      if (!whole
          && ColumnNames.find(sent, column) < 0
          && (!transformed || ColumnNames.find(all, column) >= 0)) {
        throw refuse(
            "the delete may have only a stand-in for "
                + Text.quote(column)
                + ", so its row cannot be found in a table whose keys are unique within a partition. Have the database log whole rows, as with REPLICA IDENTITY FULL, then delete this row with SQL and pass over the event with --bad-rows set-aside. A table with the default index scope needs only the key.");
      }
    }
  }

  /** PostgreSQL's connector gives a column that was not logged a null, its default or a blank. */
  private static boolean isFiller(@Nullable Object value, @Nullable Object schema) {
    return value == null
        || value.equals("")
        || BLANK.matcher(ValueText.of(value)).matches()
        || value.equals(ConnectValues.plain(ConnectValues.member(schema, "default"), schema));
  }

  private String connector() {
    return String.valueOf(ConnectValues.member(event.get("source"), "connector"));
  }

  private List<Part> update() {
    Map<String, @Nullable Object> after = row("after");
    Map<String, @Nullable Object> before = event.get("before") == null ? Map.of() : row("before");
    boolean whole =
        event.get("before") instanceof Map<?, ?> sent
            && event.get("after") instanceof Map<?, ?> now
            && sent.keySet().containsAll(now.keySet());
    if (!whole && (oldRows.unnests() || (!oldRows.passesDeletes() && mayBeLeftOut(before)))) {
      throw lacksOldRow();
    }
    if (hasOtherKey(before, after)) {
      if (!unsent.isEmpty()) {
        throw lacksValue(
            "the row's new key has no stored value to keep. Delete its old key with SQL");
      }
      return List.of(new Part(Half.OLD_KEY, before), new Part(Half.NONE, after));
    }
    if (!oldRows.wanted()) {
      return List.of(new Part(Half.NONE, after));
    }
    List<Part> halves = new ArrayList<>();
    if (event.get("before") instanceof Map<?, ?> sent) {
      halves.add(new Part(Half.OLD, oldRow(sent, before, after)));
    }
    if (oldRows.passesDeletes() && mayBeLeftOut(before)) {
      // Nobody knows whether the old row passed the filter. As a delete it does, and gives its key.
      Map<String, @Nullable Object> delete = new LinkedHashMap<>(after);
      delete.put(DELETED, true);
      halves.add(new Part(Half.OLD, delete));
    }
    halves.add(new Part(Half.NEW, after));
    return halves;
  }

  /** The new values stand in for those that the database did not send. */
  private Map<String, @Nullable Object> oldRow(
      Map<?, ?> sent, Map<String, @Nullable Object> before, Map<String, @Nullable Object> after) {
    boolean keyOnly =
        sent.entrySet().stream()
            .allMatch(
                column ->
                    column.getValue() == null
                        || ColumnNames.find(key, String.valueOf(column.getKey())) >= 0);
    Map<String, @Nullable Object> old = new LinkedHashMap<>(after);
    for (String name : after.keySet()) {
      if ("".equals(sent.get(name))) {
        old.put(name, "");
      } else if (before.containsKey(name) && !(keyOnly && ColumnNames.find(key, name) >= 0)) {
        old.put(name, before.get(name));
      }
    }
    old.put(DELETED, false);
    return old;
  }

  /** Whether the old row may lack a value that the transform's filter looks at. */
  private boolean mayBeLeftOut(Map<String, @Nullable Object> before) {
    if (oldRows.filtered().isEmpty()) {
      return false;
    }
    String connector = connector();
    if (!before.isEmpty() && WHOLE_ROWS.contains(connector)) {
      return false;
    }
    List<String> names = List.copyOf(before.keySet());
    for (String column : oldRows.filtered()) {
      int index = ColumnNames.find(names, column);
      Object value = index < 0 ? null : before.get(names.get(index));
      // PostgreSQL's connector fills the NOT NULL columns that the database did not log.
      if (value == null
          || (connector.equals("postgresql") && BLANK.matcher(ValueText.of(value)).matches())) {
        return true;
      }
    }
    return false;
  }

  /** A key's first row must be whole, since any row that the table has for the key is another. */
  private Map<String, @Nullable Object> firstRow(Map<String, @Nullable Object> row) {
    if (!unsent.isEmpty()) {
      throw lacksValue("the row's new key has no stored value to keep");
    }
    return row;
  }

  private BadRecordException lacksValue(String reason) {
    return refuse(
        "the database did not send the unchanged TOAST value of "
            + Text.quote(unsent.get(0))
            + ", and "
            + reason
            + ". Set REPLICA IDENTITY FULL on the source table, and update the row there once more. Then pass over this event with --bad-rows set-aside.");
  }

  private BadRecordException lacksOldRow() {
    return refuse(
        "the event may lack values of its old row, so --transform cannot tell which rows to remove. "
            + (oldRows.unnests()
                ? "Have the database log whole rows, as with REPLICA IDENTITY FULL, and pass over the events so far with --bad-rows set-aside."
                : "Let deletes through the conditions that an update can change, as in WHERE "
                    + DELETED
                    + " OR amount > 0."));
  }

  private boolean hasOtherKey(
      Map<String, @Nullable Object> before, Map<String, @Nullable Object> after) {
    List<String> names = List.copyOf(before.keySet());
    return key.stream()
        .mapToInt(column -> ColumnNames.find(names, column))
        .filter(index -> index >= 0)
        .mapToObj(names::get)
        .anyMatch(
            name -> before.get(name) != null && !Objects.equals(before.get(name), after.get(name)));
  }

  private Map<String, @Nullable Object> row(String side) {
    if (!(event.get(side) instanceof Map<?, ?> values)) {
      throw refuse("the event has no row in '" + side + "'.");
    }
    boolean delete = side.equals("before");
    Object schema = ConnectValues.fieldOf(message.get("schema"), side);
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    values.forEach(
        (column, value) -> {
          String name = column.toString();
          if (!ignored.isEmpty() && ColumnNames.find(ignored, name) >= 0) {
            return;
          }
          boolean unavailable = UnsentValues.isPlaceholder(value);
          if (unavailable && !delete) {
            unsent.add(name);
            if (transformed) {
              throw lacksValue("--transform cannot do without it");
            }
            return;
          }
          // A database that logs only the key of a deleted row fills its other columns with blanks.
          if (delete && (unavailable || ("".equals(value) && ColumnNames.find(key, name) < 0))) {
            return;
          }
          try {
            row.put(name, ConnectValues.plain(value, ConnectValues.fieldOf(schema, name)));
          } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
            if (delete && ColumnNames.find(key, name) < 0) {
              return;
            }
            throw refuse(
                "the value of "
                    + Text.quote(name)
                    + " is not of the type that the event's schema gives it.");
          }
        });
    if (values.containsKey(DELETED)) {
      throw refuse(
          "the row has a column '"
              + DELETED
              + "', the name under which ingest marks deletes. Leave it out in Debezium.");
    }
    row.put(DELETED, delete);
    return row;
  }

  private BadRecordException refuse(String problem) {
    return new BadRecordException(position() + ": " + problem, ValueText.of(message));
  }

  @Override
  public boolean isWhole() {
    return events.isWhole();
  }

  @Override
  public String position() {
    return events.position();
  }

  @Override
  public void close() throws IOException {
    events.close();
  }
}
