package io.lake.flink.internal.options;

import io.lake.LakeException;
import io.lake.flink.internal.sink.SinkTuning;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.options.SyncOptions;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;

/** Checks users' options against their declarations. */
public final class OptionParser {
  private static final int LONGEST_COMPARED_KEY = 100;

  private OptionParser() {}

  /** Refuses unknown keys and unreadable values, whether or not the job would get to use them. */
  public static Configuration parse(Map<String, String> options, List<ConfigOption<?>> known) {
    Configuration config = Configuration.fromMap(options);
    Map<String, String> declared = new TreeMap<>(options);
    // Only the storage client knows its settings.
    declared.keySet().removeIf(TableLocation::isSetting);
    // Nor does anyone but a sync target know its options, which it checks when a sink is planned.
    if (known.containsAll(SinkTuning.OPTIONS)) {
      declared.keySet().removeIf(key -> SyncOptions.owns(key) || ColumnOptions.owns(key));
    }
    declared.forEach((key, value) -> check(find(key, known), value, config));
    return config;
  }

  /** The values that an option takes, if they are a fixed few. */
  static List<String> choices(ConfigOption<?> option) {
    return option.defaultValue() instanceof Enum<?> value
        ? Stream.of(value.getDeclaringClass().getEnumConstants())
            .map(choice -> choice.toString().toLowerCase(Locale.ROOT))
            .toList()
        : List.of();
  }

  private static ConfigOption<?> find(String key, List<ConfigOption<?>> known) {
    String compared =
        key.substring(0, Math.min(key.length(), LONGEST_COMPARED_KEY)).toLowerCase(Locale.ROOT);
    for (ConfigOption<?> option : known) {
      if (option.key().equals(key)) {
        return option;
      }
    }
    // Only a table's declaration takes Hudi's spellings.
    Stream<String> aliases = known.equals(LakeOptions.SQL) ? HudiAliases.keys() : Stream.empty();
    String nearest =
        Stream.concat(known.stream().map(ConfigOption::key), aliases)
            .min(Comparator.comparingInt(other -> Text.distance(compared, other)))
            .orElseThrow();
    throw new LakeException(
        "Unknown option %s. Did you mean '%s'? The options here are %s."
            .formatted(
                Text.quote(key),
                nearest,
                known.stream().map(ConfigOption::key).sorted().collect(Collectors.joining(", "))));
  }

  private static void check(ConfigOption<?> option, String text, Configuration config) {
    String problem = "The option '" + option.key() + "' cannot be " + Text.quote(text) + ". ";
    Object value;
    try {
      value = config.get(option);
    } catch (IllegalArgumentException e) {
      throw new LakeException(problem + "Give " + expected(option) + ".", e);
    }
    if (option.key().endsWith(".parallelism") && value instanceof Integer tasks && tasks < 1) {
      throw new LakeException(problem + "Give 1 or more.");
    }
  }

  private static String expected(ConfigOption<?> option) {
    if (!choices(option).isEmpty()) {
      return "one of " + String.join(", ", choices(option));
    }
    Object example = option.defaultValue();
    if (example instanceof Duration) {
      return "a duration, such as 30 s or 2 h";
    }
    return example == null
        ? "a whole number, with a unit such as mb if it is a size"
        : "a value like its default, " + example;
  }
}
