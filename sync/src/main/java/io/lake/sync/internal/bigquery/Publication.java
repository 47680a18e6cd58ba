package io.lake.sync.internal.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncSource;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The side of a sync that lives in the table's storage: manifest, deltas, ledger and pin. */
final class Publication {
  static final String ROOT = ".hoodie/.lake/sync/";

  /** How long the pin holds back cleaning after the last sync or renewal. */
  static final Duration PIN_LIMIT = Duration.ofDays(7);

  private static final Duration RENEWAL = Duration.ofHours(1);

  private final SyncSource source;
  private final Storage storage;
  private final String pinName;
  private final String ledgerPath;
  private final String staging;
  private final Duration grace;
  private Ledger ledger = Ledger.EMPTY;
  private Set<String> liveAtBegin = Set.of();
  private @Nullable InstantTime pinned;
  private long renewAt;

  Publication(SyncSource source, BigQuerySettings settings, TableDefinition table)
      throws IOException {
    Destination name = settings.destination(table);
    this.source = source;
    this.storage = source.storage();
    this.pinName = idOf(name);
    this.ledgerPath = directoryOf(name) + "/ledger";
    this.staging = directoryOf(name) + "/staging";
    this.grace = settings.grace();
    load();
  }

  static String directoryOf(Destination name) {
    return ROOT + idOf(name);
  }

  private static String idOf(Destination name) {
    return "bigquery-" + Digests.of(name.toString());
  }

  /** Reads the ledger, which a command or an earlier job may have written. */
  private void load() throws IOException {
    try {
      ledger = Ledger.parse(new String(storage.read(ledgerPath), UTF_8));
    } catch (NoSuchFileException e) {
      ledger = Ledger.EMPTY;
    } catch (IllegalArgumentException e) {
      throw new LakeException(
          "Table "
              + storage.location()
              + ": "
              + ledgerPath
              + " cannot be read, as "
              + e.getMessage()
              + ". Use the Lake that wrote it, or delete it to start the sync afresh.",
          e);
    }
  }

  /** Loads the ledger and notes what is published, so that {@link #write} sees a rival's change. */
  void begin() throws IOException {
    load();
    liveAtBegin = liveLines();
  }

  /** The manifest that BigQuery reads, or null if it has never been pointed at one. */
  @Nullable String liveManifest() {
    return ledger.manifest();
  }

  /** Returns true if files from that instant on may have been open to cleaning until now. */
  boolean pin(InstantTime instant) throws IOException {
    boolean held = pinned != null && !instant.isBefore(pinned);
    save(ledger.keeping(instant, Set.of()));
    return !held;
  }

  /**
   * Writes the plan's files, and then replaces its manifest in one step. Returns false instead if
   * another sync has published since {@link #begin}, as its snapshot may be the newer one.
   */
  boolean write(Plan plan, SyncTable table) throws IOException {
    Set<String> present =
        plan.manifestPath().equals(liveManifest()) ? liveAtBegin : readable(plan.manifestPath());
    save(ledger.keeping(table.pinAt(), plan.ownFiles()));
    for (Map.Entry<String, SyncTable.Delta> delta : plan.deltas().entrySet()) {
      if (!present.contains(storage.location() + "/" + delta.getKey())) {
        add(delta.getKey(), path -> delta.getValue().write(storage, path));
      }
    }
    if (plan.emptyFile() != null) {
      add(plan.emptyFile(), path -> table.writeEmptyFile(storage, path));
    }
    if (!liveLines().equals(liveAtBegin)) {
      return false;
    }
    if (!present.equals(plan.manifest().lines().collect(Collectors.toSet()))) {
      source.checkNotFenced();
      storage.replace(plan.manifestPath(), plan.manifest().getBytes(UTF_8));
    }
    return true;
  }

  /** Notes that BigQuery reads the plan's manifest, which starts the grace of all else. */
  void published(Plan plan, SyncTable table) throws IOException {
    save(
        ledger.published(
            plan.manifestPath(), table.pinAt(), plan.ownFiles(), now() + grace.toMillis()));
    expire();
  }

  /** Renews the pin and ends the grace of what is due. It costs nothing if neither is. */
  void keepAlive() throws IOException {
    if (ledger.pin() != null && (now() >= renewAt || !ledger.at(now()).equals(ledger))) {
      load();
      expire();
    }
  }

  /** Removes what a sync that was killed had staged. */
  void dropStaged() throws IOException {
    storage.deleteTree(staging);
  }

  private void expire() throws IOException {
    Ledger next = ledger.at(now());
    Set<String> due = new HashSet<>(ledger.retired().keySet());
    due.removeAll(next.retired().keySet());
    if (!due.isEmpty()) {
      source.checkNotFenced();
    }
    for (String file : due) {
      storage.delete(file);
    }
    save(next);
  }

  private void save(Ledger next) throws IOException {
    InstantTime earliest = next.earliestPin().orElse(null);
    boolean movePin = earliest != null && (!earliest.equals(pinned) || now() >= renewAt);
    if (movePin || !next.equals(ledger)) {
      source.checkNotFenced();
    }
    if (!next.equals(ledger)) {
      storage.replace(ledgerPath, next.toText().getBytes(UTF_8));
      ledger = next;
    }
    if (movePin && earliest != null) {
      long now = now();
      source.pin(pinName, earliest, now + PIN_LIMIT.toMillis());
      pinned = earliest;
      renewAt = now + RENEWAL.toMillis();
    }
  }

  /** Files never change, so one that is there is right. */
  private void add(String path, Threads.IoConsumer<String> writer) throws IOException {
    if (storage.exists(path)) {
      return;
    }
    String staged = staging + "/" + UUID.randomUUID();
    try {
      writer.accept(staged);
      source.checkNotFenced();
      if (!storage.move(staged, path)) {
        throw new NoSuchFileException(storage.location() + "/" + staged);
      }
    } catch (IOException | RuntimeException e) {
      try {
        storage.delete(staged);
      } catch (IOException notDeleted) {
        e.addSuppressed(notDeleted);
      }
      throw e;
    }
  }

  private Set<String> liveLines() throws IOException {
    String live = liveManifest();
    return live == null ? Set.of() : readable(live);
  }

  /** The lines of a manifest as it stands. */
  private Set<String> readable(String manifestPath) throws IOException {
    try {
      return new String(storage.read(manifestPath), UTF_8).lines().collect(Collectors.toSet());
    } catch (NoSuchFileException e) {
      return Set.of();
    }
  }

  private long now() {
    return source.clock().millis();
  }
}
