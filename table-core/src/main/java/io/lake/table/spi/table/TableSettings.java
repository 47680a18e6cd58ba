package io.lake.table.spi.table;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The options that hold for whoever works on a table and does not say otherwise. Reading and
 * changing them takes no lease.
 *
 * @param declared the options of the catalog's declaration, which outrank the others
 * @param remembered those that jobs and commands have given
 */
public record TableSettings(Map<String, String> declared, Map<String, String> remembered) {
  public static final String RETENTION = "clean.retention";
  public static final String RETAINED_COMMITS = "clean.retained-commits";
  public static final String TOMBSTONE_RETENTION = "index.tombstone-retention";
  public static final String TARGET_FILE_SIZE = "write.target-file-size";
  public static final String DELETE_FIELD = "delete.field";

  /** All but those of syncs. */
  public static final List<String> KEYS =
      List.of(RETENTION, RETAINED_COMMITS, TOMBSTONE_RETENTION, TARGET_FILE_SIZE, DELETE_FIELD);

  public static final TableSettings NONE = new TableSettings(Map.of(), Map.of());

  /** The catalog's file. */
  public static final String DECLARATION = ".hoodie/.lake/catalog.properties";

  /** Starts the declaration's options, as they were written. */
  public static final String AS_WRITTEN = "option.";

  /** Starts Lake's spelling of the settings that were declared in Hudi's. */
  public static final String TRANSLATED = "setting.";

  /** A retention that never ends. */
  public static final Duration FOREVER = Duration.ofDays(36_500);

  private static final String PATH = ".hoodie/.lake/settings.properties";

  /** Lake's and Hudi's own output marks deletes so, whatever the table's usual input does. */
  private static final Set<String> OWN_MARKS =
      Set.of("_deleted", "_lake_delete", "_hoodie_is_deleted");

  public static TableSettings read(Storage storage) throws IOException {
    Map<String, String> declaration = PropertyFiles.read(storage, DECLARATION);
    Map<String, String> declared = PropertyFiles.section(declaration, AS_WRITTEN);
    declared.putAll(PropertyFiles.section(declaration, TRANSLATED));
    return new TableSettings(declared, PropertyFiles.read(storage, PATH));
  }

  /** Records those of the options that are among {@link #KEYS}. */
  public static void remember(Storage storage, Map<String, String> options) throws IOException {
    Map<String, String> given = among(options);
    if (!given.isEmpty()) {
      new TableSettings(Map.of(), given).check();
      update(
          storage,
          values ->
              given.forEach(
                  (key, value) ->
                      values.merge(key, value, (old, now) -> OWN_MARKS.contains(now) ? old : now)));
    }
  }

  /** Edits the remembered values, and writes them if that has changed any. */
  public static void update(Storage storage, Consumer<Map<String, String>> edit)
      throws IOException {
    Map<String, String> before = PropertyFiles.read(storage, PATH);
    Map<String, String> after = new TreeMap<>(before);
    edit.accept(after);
    if (!after.equals(before)) {
      storage.replace(PATH, PropertyFiles.encode(after));
    }
  }

  /** The options that are among {@link #KEYS}. */
  public static Map<String, String> among(Map<String, String> options) {
    Map<String, String> settings = new TreeMap<>(options);
    settings.keySet().retainAll(KEYS);
    return settings;
  }

  /** The value that holds for each of {@link #KEYS} that has one. */
  public Map<String, String> values() {
    Map<String, String> values = among(remembered);
    values.putAll(among(declared));
    return values;
  }

  /**
   * What a job with these options has to remember. It leaves out what the catalog declares, which
   * must end with the declaration, and an empty delete field, which is for that job alone.
   */
  public Map<String, String> newsIn(Map<String, String> options) {
    Map<String, String> news = among(options);
    news.entrySet().removeAll(declared.entrySet());
    news.remove(DELETE_FIELD, "");
    return news;
  }

  /** The settings less those that a job has values of its own for. */
  public TableSettings without(Collection<String> keys) {
    Map<String, String> rest = values();
    rest.keySet().removeAll(keys);
    return new TableSettings(Map.of(), rest);
  }

  public Optional<String> deleteField() {
    return Optional.ofNullable(values().get(DELETE_FIELD)).filter(name -> !name.isEmpty());
  }

  public Optional<Duration> retention() {
    return duration(RETENTION);
  }

  public Optional<Integer> retainedCommits() {
    return parse(
        RETAINED_COMMITS, text -> Integer.valueOf(text.strip()), n -> n >= 0, "zero or more");
  }

  public Optional<Long> targetFileBytes() {
    return parse(
        TARGET_FILE_SIZE, Quantities::bytes, n -> n >= 1024, "at least 1 kb, such as 256 mb");
  }

  /** Refuses a value that no job could start with. */
  private void check() {
    List<Optional<?>> unused =
        List.of(retention(), duration(TOMBSTONE_RETENTION), retainedCommits(), targetFileBytes());
  }

  private Optional<Duration> duration(String key) {
    return parse(
        key,
        Quantities::duration,
        time -> !time.isNegative() && time.compareTo(FOREVER) <= 0,
        "a duration of at most 36500 d, such as 7 d");
  }

  private <T> Optional<T> parse(
      String key, Function<String, T> parser, Predicate<T> valid, String wanted) {
    String text = values().get(key);
    if (text == null) {
      return Optional.empty();
    }
    String problem =
        "The setting '" + key + "' cannot be " + Text.quote(text) + ". Give " + wanted + ".";
    try {
      T value = parser.apply(text);
      if (!valid.test(value)) {
        throw new LakeException(problem);
      }
      return Optional.of(value);
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw new LakeException(problem, e);
    }
  }
}
