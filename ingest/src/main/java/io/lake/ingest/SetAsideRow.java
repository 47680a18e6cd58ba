package io.lake.ingest;

import io.lake.flink.internal.types.BadRows;
import io.lake.ingest.value.Json;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A row that a job has set aside.
 *
 * @param file its path in the table
 * @param members its columns, without Lake's own
 * @param position that of its change event in the database's log, in base64; null if it has none
 */
public record SetAsideRow(
    String file,
    String line,
    Map<String, @Nullable Object> members,
    boolean delete,
    String reason,
    @Nullable String position) {
  /** All of a table's, oldest first. */
  public static List<SetAsideRow> allOf(Storage storage) throws IOException {
    List<SetAsideRow> rows = new ArrayList<>();
    for (String file : Tables.badRowFiles(storage)) {
      Tables.badRowsIn(storage, file).forEach(line -> rows.add(parse(file, line)));
    }
    return rows;
  }

  public static void drop(Storage storage, List<SetAsideRow> rows) throws IOException {
    Tables.dropBadRows(
        storage,
        rows.stream()
            .collect(
                Collectors.groupingBy(
                    SetAsideRow::file, Collectors.mapping(SetAsideRow::line, Collectors.toSet()))));
  }

  /** Whether it can be loaded only as a change event. */
  boolean isEvent() {
    return position != null || members.containsKey(BadRows.UNSENT);
  }

  public String fileName() {
    return file.substring(file.lastIndexOf('/') + 1);
  }

  /** The commit that set it aside. */
  public String instant() {
    return fileName().replaceFirst("_.*", "");
  }

  private static SetAsideRow parse(String file, String line) {
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    try {
      if (Json.parse(line) instanceof Map<?, ?> object) {
        object.forEach((name, value) -> members.put(String.valueOf(name), value));
      }
    } catch (IOException pastTheLimitsOfInput) {
      members.put(BadRows.TEXT, line);
    }
    members.remove(Reload.ORIGIN);
    boolean delete = Boolean.TRUE.equals(members.remove(BadRows.DELETE));
    String reason = Objects.toString(members.remove(BadRows.REASON), "");
    String position = members.remove(BadRows.POSITION) instanceof String text ? text : null;
    return new SetAsideRow(file, line, members, delete, reason, position);
  }
}
