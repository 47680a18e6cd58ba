package io.lake.table.spi.sync.options;

import io.lake.table.internal.layout.TableProperties;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncTarget;
import io.lake.table.spi.table.PropertyFiles;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The syncs among a table's settings. Of each kind, jobs and commands keep one destination current.
 * The options of others are kept aside, for when they are named again. A destination never gets the
 * options of another.
 */
public final class SyncMemory {
  private static final Logger LOG = LoggerFactory.getLogger(SyncMemory.class);

  /** Where the table was when it was synced. A copy must not publish in the original's place. */
  private static final String LOCATION = "synced-from";

  private static final String ASIDE = "aside.";

  private final Storage storage;
  private final TableSettings settings;
  private final String tableName;

  private SyncMemory(Storage storage, TableSettings settings, String tableName) {
    this.storage = storage;
    this.settings = settings;
    this.tableName = tableName;
  }

  public static SyncMemory read(Storage storage) throws IOException {
    Optional<TableProperties> table = TableProperties.read(storage);
    return table.isEmpty()
        ? new SyncMemory(storage, TableSettings.NONE, "")
        : new SyncMemory(storage, TableSettings.read(storage), table.get().name());
  }

  /** All of the table's settings; none if there is no table. */
  public TableSettings settings() {
    return settings;
  }

  /** The syncs to run: the given ones, completed from the table's, and the table's others. */
  public SyncOptions complete(SyncOptions given) {
    given.refuseUnknownKinds();
    Map<String, String> all = new HashMap<>();
    for (SyncKind kind : SyncKind.ALL) {
      List<Map<String, String>> layers = layers(kind, kind.among(given.given()));
      if (!layers.isEmpty()) {
        Map<String, String> merged = merge(kind, layers);
        Map<String, String> inherited = new HashMap<>(merged);
        inherited.keySet().removeAll(kind.requestedIn(given.given()).keySet());
        kind.load().checkInherited(inherited);
        all.putAll(kind.switchedOn(merged));
      }
    }
    return new SyncOptions(all);
  }

  /** The names of the syncs that jobs keep current, whether or not their jars are here. */
  public List<String> kindsInUse() {
    boolean home = isHome();
    return SyncKind.ALL.stream()
        .filter(kind -> !kind.isOff(settings.declared()) && (home || kind.publishesInTheTable()))
        .filter(
            kind ->
                kind.isOn(kind.among(settings.declared()))
                    || kind.isRemembered(
                        PropertyFiles.section(settings.remembered(), kind.prefix())))
        .map(SyncKind::name)
        .toList();
  }

  /** What a job with these options has to {@link #remember}. It holds no secret. */
  public Map<String, String> newsIn(SyncOptions given) {
    Map<String, String> news = new TreeMap<>();
    for (SyncTarget.Request request : given.requests()) {
      SyncKind kind = SyncKind.named(request.target().name());
      if (!kind.isOn(kind.among(settings.declared()))
          || !kind.requestedIn(settings.declared())
              .entrySet()
              .containsAll(request.options().entrySet())) {
        news.putAll(kind.storable(request.options()));
      }
      news.put(LOCATION, storage.location());
    }
    return news;
  }

  /**
   * Records what {@link #newsIn} gave.
   *
   * @param redirect whether a new destination takes the place of the table's, as a job's does
   */
  public void remember(Map<String, String> news, boolean redirect) throws IOException {
    if (!news.containsKey(LOCATION)) {
      return;
    }
    TableSettings.update(
        storage,
        values -> {
          if (!isHome(values)) {
            Map<String, String> own = heldInACopy(values);
            values.keySet().removeIf(key -> SyncOptions.owns(key) || key.startsWith(ASIDE));
            values.putAll(own);
            values.remove(LOCATION);
          }
          values.merge(LOCATION, storage.location(), (home, given) -> redirect ? home : given);
          for (SyncKind kind : SyncKind.ALL) {
            Map<String, String> given = PropertyFiles.section(news, kind.prefix());
            if (!given.isEmpty()) {
              record(kind, given, redirect, values);
            }
          }
        });
  }

  /**
   * Forgets a setting. A key that says where a sync publishes, or just {@code sync.KIND}, takes the
   * whole sync with it. Returns whether anything was remembered.
   */
  public boolean forget(String key) throws IOException {
    List<String> keys = new ArrayList<>(settings.remembered().keySet());
    Optional<SyncKind> whole = SyncKind.ALL.stream().filter(kind -> kind.endsWith(key)).findFirst();
    keys.removeIf(
        known ->
            !whole
                .map(kind -> kind.owns(known) || known.startsWith(ASIDE + kind.name()))
                .orElse(known.equals(key)));
    if (!keys.isEmpty()) {
      TableSettings.update(storage, values -> values.keySet().removeAll(keys));
    }
    return !keys.isEmpty();
  }

  /** False for an option of a sync that the table has lost by being copied or moved. */
  public boolean applies(String key) {
    return !SyncOptions.owns(key) || SyncKind.holdsInACopy(key) || isHome();
  }

  /** Whether the table is where its syncs were set up. */
  private boolean isHome() {
    return isHome(settings.remembered());
  }

  private boolean isHome(Map<String, String> remembered) {
    String home = remembered.getOrDefault(LOCATION, storage.location());
    return home.equals(storage.location())
        || TableLocation.of(storage.location()).isSamePlace(home);
  }

  /**
   * The table's location as its syncs spell it, so that a writer who spells it otherwise changes
   * nothing for readers.
   */
  public TableLocation published(TableLocation given) {
    String home = settings.remembered().get(LOCATION);
    return home != null && isHome() ? new TableLocation(home, given.settings()) : given;
  }

  private static Map<String, String> heldInACopy(Map<String, String> options) {
    Map<String, String> held = new HashMap<>(options);
    held.keySet().removeIf(key -> !SyncKind.holdsInACopy(key));
    return held;
  }

  /** The options from each source, strongest first; none if the sync is off. */
  private List<Map<String, String>> layers(SyncKind kind, Map<String, String> given) {
    List<Map<String, String>> layers = new ArrayList<>();
    if (kind.isOn(given)) {
      layers.add(kind.requestedIn(given));
    } else if (kind.isOff(given) || kind.isOff(settings.declared())) {
      return List.of();
    }
    boolean home = isHome();
    Map<String, String> remembered =
        PropertyFiles.section(
            home ? settings.remembered() : heldInACopy(settings.remembered()), kind.prefix());
    if ((kind.isOn(kind.among(settings.declared())) && (home || kind.publishesInTheTable()))
        || kind.isRemembered(remembered)) {
      if (kind.find().isEmpty()) {
        LOG.warn(
            "Table {} has a sync to {}, which needs {}. Until that is installed, run `lake sync`.",
            storage.location(),
            kind.name(),
            kind.jar());
      } else {
        Map<String, String> declared =
            new HashMap<>(
                kind.requestedIn(home ? settings.declared() : heldInACopy(settings.declared())));
        declared.keySet().removeAll(kind.unremembered());
        layers.add(declared);
        layers.add(remembered);
      }
    }
    return layers;
  }

  private Map<String, String> merge(SyncKind kind, List<Map<String, String>> layers) {
    String wanted = aside(kind, layers.stream().filter(kind::names).findFirst().orElse(Map.of()));
    Map<String, String> merged = new HashMap<>();
    for (Map<String, String> layer : layers) {
      if (!kind.names(layer) || aside(kind, layer).equals(wanted)) {
        layer.forEach(merged::putIfAbsent);
      }
    }
    if (isHome()) {
      PropertyFiles.section(settings.remembered(), wanted).forEach(merged::putIfAbsent);
    }
    return merged;
  }

  private void record(
      SyncKind kind, Map<String, String> given, boolean redirect, Map<String, String> values) {
    Map<String, String> current = PropertyFiles.section(values, kind.prefix());
    String section = kind.prefix();
    if (kind.names(given)) {
      String wanted = aside(kind, given);
      boolean elsewhere = kind.names(current) && !aside(kind, current).equals(wanted);
      if (elsewhere && !redirect) {
        section = wanted;
      } else {
        if (elsewhere) {
          move(values, kind.prefix(), aside(kind, current));
        }
        move(values, wanted, kind.prefix());
      }
    }
    for (Map.Entry<String, String> option : given.entrySet()) {
      values.put(section + option.getKey(), option.getValue());
    }
  }

  private static void move(Map<String, String> values, String from, String to) {
    PropertyFiles.section(values, from).forEach((key, value) -> values.put(to + key, value));
    values.keySet().removeIf(key -> key.startsWith(from));
  }

  /** What the keys start with that are kept aside for the options' destination. */
  private String aside(SyncKind kind, Map<String, String> options) {
    return ASIDE + kind.name() + kind.destination(options, tableName) + ".";
  }
}
