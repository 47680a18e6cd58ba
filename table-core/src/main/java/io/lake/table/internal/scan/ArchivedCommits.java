package io.lake.table.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.HistoryFile;
import io.lake.table.internal.timeline.MetadataFiles;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The archived part of the timeline. Only the files that cover a wanted instant are read. */
public final class ArchivedCommits {
  private static final Pattern MANIFEST = Pattern.compile("manifest_(\\d{1,9})");
  private static final Schema ROW =
      Schemas.project(
          MetadataFiles.historyRowSchema(), List.of("instantTime", "completionTime", "action"));

  private static final Schema WITH_METADATA =
      Schemas.project(
          MetadataFiles.historyRowSchema(),
          List.of("instantTime", "completionTime", "action", "metadata"));

  private final Storage storage;
  private final String directory;
  private final Map<InstantTime, TimelineInstant> commits = new HashMap<>();
  private final Set<HistoryFile> loaded = new HashSet<>();
  private @Nullable List<HistoryFile> files;

  public ArchivedCommits(Storage storage, TableProperties properties) {
    this.storage = storage;
    String name = properties.get("hoodie.timeline.history.path");
    this.directory = properties.timelineDirectory() + "/" + (name == null ? "history" : name);
  }

  synchronized Optional<TimelineInstant> commit(InstantTime time) throws IOException {
    try {
      return find(time);
    } catch (NoSuchFileException mergedMeanwhile) {
      files = null;
      return find(time);
    }
  }

  /** Gives every archived commit with the content of its file, in no order. */
  public synchronized void forEach(BiConsumer<TimelineInstant, Bytes> visitor) throws IOException {
    for (HistoryFile file : files()) {
      read(file, WITH_METADATA, visitor);
    }
  }

  private List<HistoryFile> files() throws IOException {
    if (files == null) {
      String version = currentVersion();
      files =
          version == null
              ? List.of()
              : HistoryFile.listedIn(storage, directory + "/manifest_" + version);
    }
    return files;
  }

  private Optional<TimelineInstant> find(InstantTime time) throws IOException {
    for (HistoryFile file : files()) {
      if (!commits.containsKey(time) && !loaded.contains(file) && file.covers(time)) {
        read(file, ROW, (commit, unread) -> commits.put(commit.time(), commit));
        loaded.add(file);
      }
    }
    return Optional.ofNullable(commits.get(time));
  }

  private @Nullable String currentVersion() throws IOException {
    try {
      String version = new String(storage.read(directory + "/_version_"), UTF_8).trim();
      if (version.matches("\\d{1,9}")) {
        return version;
      }
    } catch (NoSuchFileException e) {
      // Hudi replaces the file in two steps. The highest manifest counts meanwhile.
    }
    return storage.list(directory).stream()
        .map(child -> MANIFEST.matcher(child.name()))
        .filter(Matcher::matches)
        .map(name -> name.group(1))
        .max(Comparator.comparingInt(Integer::parseInt))
        .orElse(null);
  }

  private void read(HistoryFile history, Schema columns, BiConsumer<TimelineInstant, Bytes> visitor)
      throws IOException {
    String path = directory + "/" + history.name();
    try (InputFile file = storage.open(path);
        ParquetReader reader = ParquetReader.open(file)) {
      ParquetReader.Rows rows = reader.rows(columns);
      DatumInput in = new DatumInput();
      while (rows.next()) {
        in.reset(rows.row());
        InstantTime time = new InstantTime(readText(in));
        String completed = readText(in);
        InstantTime completion = completed.isEmpty() ? time : new InstantTime(completed);
        Optional<Action> action = Action.ofWord(readText(in)).filter(Action::writesFiles);
        Bytes metadata =
            in.remaining() > 0 && in.readLong() != 0 ? in.readBytes(new Bytes()) : Bytes.NONE;
        action.ifPresent(
            known -> visitor.accept(TimelineInstant.completed(time, known, completion), metadata));
      }
    } catch (LakeException e) {
      throw new DamagedFileException(storage, path, String.valueOf(e.getMessage()));
    }
  }

  private static String readText(DatumInput in) {
    return in.readLong() == 0 ? "" : in.readString();
  }
}
