package io.lake.flink.internal.options;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/**
 * The options that give a table's columns their {@link ColumnRule rules}, such as {@code
 * column.clicks.merge}.
 */
public final class ColumnOptions {
  private static final Pattern KEY = Pattern.compile("(?s)column\\.(.+)\\.(merge|orders|default)");

  private ColumnOptions() {}

  public static boolean owns(String key) {
    return KEY.matcher(key).matches();
  }

  /** Whether a key is one of these, and is about a column that the schema lacks. */
  public static boolean isForOtherColumn(String key, Schema row) {
    Matcher parts = KEY.matcher(key);
    return parts.matches() && Schemas.find(row, parts.group(1)) == null;
  }

  /**
   * Whether a table that is made with these options {@link ColumnRule#accumulates accumulates} its
   * rows.
   */
  public static boolean accumulate(Map<String, String> options) {
    return Boolean.parseBoolean(options.get(LakeOptions.FIRST_ROW.key()))
        || options.entrySet().stream()
            .anyMatch(
                option ->
                    owns(option.getKey())
                        && option.getKey().endsWith(".merge")
                        && merge(option.getKey(), option.getValue()).accumulates());
  }

  /** The options that a schema's rules were made from. */
  public static Map<String, String> of(Schema row) {
    Map<String, String> options = new TreeMap<>();
    for (Schema.Field column : row.getFields()) {
      ColumnRule rule = ColumnRule.of(column);
      String name = Schemas.nameOf(column);
      if (rule.merge() != ColumnRule.Merge.LAST_VALUE) {
        options.put("column." + name + ".merge", rule.merge().toString());
      }
      if (rule.orderedBy() != null) {
        options.merge(
            "column." + rule.orderedBy() + ".orders",
            name.contains(",") ? column.name() : name,
            (a, b) -> a + ", " + b);
      }
      if (rule.defaultValue() != null) {
        options.put("column." + name + ".default", rule.defaultValue());
      }
    }
    if (ColumnRule.keepsFirstRow(row)) {
      options.put(LakeOptions.FIRST_ROW.key(), "true");
    }
    return options;
  }

  /**
   * Declared columns with their rules.
   *
   * @param stored the table's schema, which says what the options leave out; null for a new table
   */
  static Schema apply(Schema declared, @Nullable Schema stored, ReadableConfig options) {
    Map<String, ColumnRule> rules = new HashMap<>();
    for (String name : Schemas.columnNames(declared)) {
      Schema.Field kept = stored == null ? null : Schemas.find(stored, name);
      rules.put(name, kept == null ? ColumnRule.NONE : ColumnRule.of(kept));
    }
    Set<String> grouped = new HashSet<>();
    new TreeMap<>(options.toMap())
        .forEach(
            (key, value) -> {
              Matcher parts = KEY.matcher(key);
              if (!parts.matches()) {
                return;
              }
              String name = column(declared, parts.group(1), key);
              ColumnRule rule = requireNonNull(rules.get(name));
              switch (parts.group(2)) {
                case "merge" ->
                    rules.put(
                        name,
                        new ColumnRule(merge(key, value), rule.orderedBy(), rule.defaultValue()));
                case "default" ->
                    rules.put(name, new ColumnRule(rule.merge(), rule.orderedBy(), value));
                default -> {
                  for (String given : value.split(",", -1)) {
                    String member = column(declared, given.strip(), key);
                    if (!member.equals(name) && !grouped.add(member)) {
                      throw new LakeException(
                          "The column "
                              + Text.quote(member)
                              + " is ordered by two columns. Name it in one 'column.<name>.orders'.");
                    }
                    rules.computeIfPresent(
                        member,
                        (unused, own) ->
                            member.equals(name)
                                ? own
                                : new ColumnRule(own.merge(), name, own.defaultValue()));
                  }
                }
              }
            });
    Schema ruled =
        Schemas.withFields(
            declared,
            declared.getFields().stream()
                .map(column -> requireNonNull(rules.get(Schemas.nameOf(column))).applyTo(column))
                .toList());
    return options
            .getOptional(LakeOptions.FIRST_ROW)
            .orElse(stored != null && ColumnRule.keepsFirstRow(stored))
        ? ColumnRule.keepingFirstRow(ruled)
        : ruled;
  }

  private static String column(Schema row, String name, String key) {
    Schema.Field column = Schemas.find(row, name);
    if (column == null) {
      throw new LakeException(
          "The option %s names %s, but the columns are %s. Correct the name, add the column, or remove the option."
              .formatted(
                  Text.quote(key), Text.quote(name), String.join(", ", Schemas.columnNames(row))));
    }
    return Schemas.nameOf(column);
  }

  private static ColumnRule.Merge merge(String key, String value) {
    return ColumnRule.Merge.named(value.strip().replace('_', '-'))
        .orElseThrow(
            () ->
                new LakeException(
                    "The option %s cannot be %s. Give one of %s."
                        .formatted(
                            Text.quote(key),
                            Text.quote(value),
                            Stream.of(ColumnRule.Merge.values())
                                .map(Object::toString)
                                .collect(Collectors.joining(", ")))));
  }
}
