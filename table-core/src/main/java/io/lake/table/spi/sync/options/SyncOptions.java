package io.lake.table.spi.sync.options;

import io.lake.LakeException;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.view.ReadingSource;
import io.lake.table.internal.view.SyncReport;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncSource;
import io.lake.table.spi.sync.SyncTarget;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.Serializable;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The options that ask for syncs, as the user spelled them. */
public record SyncOptions(Map<String, String> given) implements Serializable {
  static final String PREFIX = "sync.";
  private static final Pattern DURATION = Pattern.compile("(\\d{1,6}) ?(s|m|min|h|d)");

  /** Keeps only the options that concern syncs. */
  public SyncOptions {
    given =
        given.entrySet().stream()
            .filter(option -> owns(option.getKey()))
            .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Whether a key is for {@link #check} to judge. */
  public static boolean owns(String key) {
    return key.startsWith(PREFIX) || SyncKind.ALL.stream().anyMatch(kind -> kind.owns(key));
  }

  /** The keys that each stand for a whole sync, such as {@code sync.hive}. */
  public static List<String> kinds() {
    return SyncKind.ALL.stream().map(kind -> PREFIX + kind.name()).toList();
  }

  /** Reads the value of an option that is true or false. */
  public static boolean flag(String key, String value) {
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw new LakeException(
          "The option '" + key + "' cannot be " + Text.quote(value) + ". Give true or false.");
    }
    return value.equalsIgnoreCase("true");
  }

  /** Reads the value of an option that is a length of time. */
  public static Duration duration(String key, String value) {
    Matcher matcher = DURATION.matcher(value);
    if (!matcher.matches()) {
      throw new LakeException(
          "The option '"
              + key
              + "' cannot be "
              + Text.quote(value)
              + ". Give a duration in s, min, h or d, such as 30 min.");
    }
    long count = Long.parseLong(matcher.group(1));
    return switch (matcher.group(2)) {
      case "s" -> Duration.ofSeconds(count);
      case "h" -> Duration.ofHours(count);
      case "d" -> Duration.ofDays(count);
      default -> Duration.ofMinutes(count);
    };
  }

  /** The options that switch every sync off, a table's own too. */
  public static Map<String, String> allOff() {
    return SyncKind.ALL.stream().collect(Collectors.toMap(SyncKind::switchKey, kind -> "false"));
  }

  void refuseUnknownKinds() {
    for (String key : given.keySet()) {
      if (SyncKind.ALL.stream().noneMatch(kind -> kind.owns(key))) {
        throw new LakeException(
            "Unknown option "
                + Text.quote(key)
                + ". The options of a sync start with "
                + SyncKind.ALL.stream()
                    .map(kind -> "'" + kind.prefix() + "'")
                    .collect(Collectors.joining(" or "))
                + ".");
      }
    }
  }

  /** Refuses unknown keys, and targets whose jar is missing. */
  public List<SyncTarget.Request> requests() {
    refuseUnknownKinds();
    List<SyncTarget.Request> requests = new ArrayList<>();
    for (SyncKind kind : SyncKind.ALL) {
      Map<String, String> own = kind.among(given);
      if (kind.isOn(own)) {
        SyncTarget target = kind.load();
        requests.add(new SyncTarget.Request(target, kind.resolve(target, own)));
      }
    }
    return requests;
  }

  /** Refuses, while a job is planned, whatever could never be synced. */
  public void check(TableLocation location, TableDefinition table) {
    requests().forEach(request -> request.target().check(location, table, request.options()));
  }

  /** Brings every target up to date, in this thread and with no lease on the table. */
  public void syncOnce(TableLocation location) throws IOException {
    syncOnce(location, false);
  }

  private void syncOnce(TableLocation location, boolean purges) throws IOException {
    for (SyncTarget.Request request : requests()) {
      SyncSource source = new ReadingSource(location.open(), Clock.systemUTC(), purges);
      request.target().check(location, source.snapshot().definition(), request.options());
      SyncSource unused =
          reported(
              location,
              request.target().name(),
              () -> {
                try (SyncTarget.Sync sync = request.target().open(location, request.options())) {
                  sync.sync(source);
                  return source;
                }
              });
    }
  }

  /** Runs a sync that has yet to read the table, and records for the table's status how it went. */
  public static <T> T reported(TableLocation location, String target, Threads.IoSupplier<T> sync)
      throws IOException {
    Storage storage = location.open();
    return TableProperties.require(storage).tableId() == null
        ? sync.get()
        : SyncReport.of(
            storage,
            target,
            SyncReport.endOf(Timeline.load(storage, TableProperties.TIMELINE)),
            sync);
  }

  /**
   * For a change that no job has made: brings these syncs and the table's own up to date.
   *
   * @param change a clause that says what is done
   */
  public void syncAfter(String change, TableLocation location) {
    syncAfter(change, location, false);
  }

  /** The same. A purge also deletes the files of all earlier versions, whatever their grace. */
  public void syncAfter(String change, TableLocation location, boolean purges) {
    try {
      SyncMemory memory = SyncMemory.read(location.open());
      memory.complete(this).syncOnce(memory.published(location), purges);
    } catch (IOException | LakeException e) {
      throw new LakeException(
          "Table %s: %s, but syncing that failed. Run `lake sync` once this is put right: %s"
              .formatted(location, change, e.getMessage()),
          e);
    }
  }

  /** Values may be secrets. */
  @Override
  public String toString() {
    return given.keySet().toString();
  }

  /** The source for a command, which reads any writer's table and owns nothing. */
  public static SyncSource reading(Storage storage, Clock clock) {
    return new ReadingSource(storage, clock, false);
  }
}
