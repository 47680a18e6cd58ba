package io.lake.flink.internal.options;

import io.lake.LakeException;
import io.lake.flink.internal.options.Alias.Setting;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A table's options with Hudi's turned into Lake's. Those that are not Hudi's pass unchanged. */
public final class Translation {
  private static final Logger LOG = LoggerFactory.getLogger(Translation.class);

  /** The options that a table keeps for life, and so states itself. */
  private static final Set<String> LAYOUT =
      Set.of(
          LakeOptions.TABLE_TYPE.key(),
          LakeOptions.ORDERING_FIELD.key(),
          LakeOptions.INDEX_SCOPE.key());

  private final Map<String, String> asWritten = new TreeMap<>();
  private final Set<String> layoutAliases = new HashSet<>();
  private final Map<String, String> options = new TreeMap<>();
  private final Map<String, String> origins = new HashMap<>();
  private final List<String> ignored = new ArrayList<>();
  private final List<Runnable> lastSteps = new ArrayList<>();
  private List<String> key;
  private List<String> partitions;
  private @Nullable String unorderedBy;

  private Translation(List<String> key, List<String> partitions) {
    this.key = key;
    this.partitions = partitions;
  }

  /** Takes the key and the partition columns that were declared outside the options, if any. */
  public static Translation forWriting(
      Map<String, String> given, List<String> key, List<String> partitions) {
    return new Translation(key, partitions).translate(given, HudiAliases.WRITE, HudiAliases.READ);
  }

  /** One declaration serves both ways, so what only a writer would refuse is let through. */
  public static Translation forReading(
      Map<String, String> given, List<String> key, List<String> partitions) {
    return new Translation(key, partitions).translate(given, HudiAliases.READ, HudiAliases.WRITE);
  }

  /** For {@link OptionParser}. */
  public Map<String, String> options() {
    return Collections.unmodifiableMap(options);
  }

  /**
   * The options as they were written, less Hudi's spellings of the key, the partitioning, the type,
   * the ordering field and the index scope. A catalog takes those from the table.
   */
  public Map<String, String> withoutLayoutAliases() {
    Map<String, String> rest = new TreeMap<>(asWritten);
    rest.keySet().removeIf(written -> layoutAliases.contains(nameOf(written)));
    return rest;
  }

  public List<String> key() {
    return key;
  }

  public List<String> partitions() {
    return partitions;
  }

  /** The option, if any, which says that the last arrival of a key must win. */
  public Optional<String> unorderedBy() {
    return Optional.ofNullable(unorderedBy);
  }

  /** The keys that were accepted and have no effect. */
  public List<String> ignored() {
    return List.copyOf(ignored);
  }

  private Translation translate(Map<String, String> given, List<Alias> used, List<Alias> unused) {
    asWritten.putAll(given);
    asWritten.forEach(
        (written, value) -> {
          String name = nameOf(written);
          Optional<Alias> alias =
              Stream.concat(HudiAliases.TABLE.stream(), used.stream())
                  .filter(known -> known.matches(name))
                  .findFirst();
          if (alias.isPresent()) {
            alias.get().rule().apply(new Setting(name, value.trim()), this);
          } else if (unused.stream().noneMatch(known -> known.matches(name))) {
            set(name, value, new Setting(name, value));
          }
        });
    lastSteps.forEach(Runnable::run);
    if (!ignored.isEmpty()) {
      LOG.info("These options of Hudi's have no effect in Lake: {}", ignored);
    }
    return this;
  }

  private static String nameOf(String written) {
    return written.trim().replaceFirst("^properties\\.", "");
  }

  void set(String lakeKey, String value, Setting origin) {
    if (LAYOUT.contains(lakeKey) && !origin.key().equals(lakeKey)) {
      layoutAliases.add(origin.key());
    }
    String before = options.put(lakeKey, value);
    String other = origins.put(lakeKey, origin.key());
    if (before != null && !before.equalsIgnoreCase(value)) {
      throw new LakeException(
          "The options '%s' and '%s' give different values for '%s'. Remove one of them."
              .formatted(other, origin.key(), lakeKey));
    }
  }

  /** Sets a value that gives way to any other for that option. */
  void fallBack(String lakeKey, String value) {
    atEnd(() -> options.putIfAbsent(lakeKey, value));
  }

  /** Sets a value that outranks any other for that option; null removes the option. */
  void force(String lakeKey, @Nullable String value) {
    atEnd(() -> options.compute(lakeKey, (unused, before) -> value));
  }

  /** Runs a step once every option has been seen. */
  void atEnd(Runnable step) {
    lastSteps.add(step);
  }

  void unordered(Setting given) {
    unorderedBy = given.key();
  }

  void note(Setting given) {
    ignored.add(given.key());
  }

  void keyBy(Setting given) {
    layoutAliases.add(given.key());
    key = agreed(key, given, "PRIMARY KEY");
  }

  void partitionBy(Setting given) {
    layoutAliases.add(given.key());
    partitions = agreed(partitions, given, "PARTITIONED BY");
  }

  private static List<String> agreed(List<String> declared, Setting given, String clause) {
    if (declared.isEmpty()) {
      return given.columns();
    }
    if (!given.columns().isEmpty() && !given.columns().equals(declared)) {
      throw given.refusal("The table's " + clause + " is " + declared + ". Remove one of the two.");
    }
    return declared;
  }
}
