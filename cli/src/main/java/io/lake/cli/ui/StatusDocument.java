package io.lake.cli.ui;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import io.lake.table.spi.status.TableStatus;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A status as plain maps and lists, the same for {@code --format jsonl} and for the page. */
public final class StatusDocument {
  private static final ObjectMapper MAPPER =
      new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

  private StatusDocument() {}

  public static Map<String, @Nullable Object> of(String table, TableStatus status) {
    Map<String, @Nullable Object> document = new LinkedHashMap<>(Map.of("table", table));
    document.putAll(status.facts());
    document.put("problems", plain(status.problems()));
    document.put("syncs", plain(status.syncs()));
    document.put("holds", plain(status.holds()));
    return document;
  }

  /** Records as maps, with their components' names in snake case. */
  static Object plain(Object records) {
    return MAPPER.convertValue(records, Object.class);
  }
}
