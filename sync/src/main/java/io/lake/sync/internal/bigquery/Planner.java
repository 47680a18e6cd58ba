package io.lake.sync.internal.bigquery;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.table.TableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Works out a snapshot's manifest and DDL, without touching storage or BigQuery. */
final class Planner {
  static final String FILES = "_files";
  static final String VERSIONS = "_versions";
  static final String MANIFEST = "_manifest";

  private final BigQuerySettings settings;
  private final String root;
  private final SyncTable table;
  private final Destination name;
  private final String directory;

  Planner(BigQuerySettings settings, String root, SyncTable table) {
    this.settings = settings;
    this.root = root;
    this.table = table;
    this.name = settings.destination(table.definition());
    this.directory = Publication.directoryOf(name);
  }

  Plan plan() {
    boolean hasLogs = table.definition().type() == TableDefinition.Type.MERGE_ON_READ;
    Mode mode = settings.mode() == Mode.FRESH && !hasLogs ? Mode.MANIFEST : settings.mode();
    Map<String, SyncTable.Delta> deltas = mode == Mode.FRESH ? deltas() : Map.of();
    Set<String> partitions = new TreeSet<>();
    List<String> paths = new ArrayList<>(deltas.keySet());
    deltas.values().forEach(delta -> partitions.add(delta.group().partition()));
    for (SyncTable.BaseFile base : table.baseFiles()) {
      partitions.add(base.partition());
      paths.add(base.path());
    }
    Collections.sort(paths);
    paths.forEach(this::checkPath);
    Layout layout = Layout.of(table, partitions, settings.requirePartitionFilter());
    // BigQuery refuses a table over no files.
    String emptyFile = paths.isEmpty() ? directory + "/empty.parquet" : null;
    List<String> listed = emptyFile == null ? paths : List.of(emptyFile);
    List<String> sources =
        mode != Mode.VIEW ? List.of() : emptyFile != null ? listed : wildcards(paths);

    // A manifest that the old definition would misread gets a new name, which the DDL switches to.
    String manifestPath =
        directory
            + "/"
            + mode
            + "-"
            + Digests.of(layout.pathColumns().toString(), sources.toString())
            + (mode == Mode.VIEW ? ".csv" : ".txt");
    Ddl ddl = new Ddl(settings, root, name, layout);
    List<Definition> definitions =
        switch (mode) {
          case MANIFEST -> List.of(ddl.overManifest(name, manifestPath));
          case VIEW ->
              List.of(
                  ddl.overFiles(name.withSuffix(VERSIONS), sources),
                  ddl.fileNames(name.withSuffix(MANIFEST), manifestPath),
                  ddl.currentFilesView(name.withSuffix(VERSIONS), name.withSuffix(MANIFEST)));
          case FRESH ->
              List.of(
                  ddl.overManifest(name.withSuffix(FILES), manifestPath),
                  ddl.snapshotView(name.withSuffix(FILES)));
        };
    String manifest = mode == Mode.VIEW ? fileNames() : uris(listed);
    return new Plan(definitions, manifestPath, manifest, deltas, emptyFile, layout.notes());
  }

  /** A delta lies in its partition, for the path's keys, under a name that Hudi passes over. */
  private Map<String, SyncTable.Delta> deltas() {
    Map<String, SyncTable.Delta> deltas = new TreeMap<>();
    for (SyncTable.Delta delta : table.deltas()) {
      String digest = Digests.of(name.toString(), delta.identity());
      deltas.put(delta.group().pathOf(delta.group().fileId() + "_" + digest + ".bqdelta"), delta);
    }
    return deltas;
  }

  private String uris(List<String> paths) {
    return paths.stream().map(path -> root + "/" + path + "\n").collect(Collectors.joining());
  }

  /** Names repeat from one partition to another, so each comes with its partition. */
  private String fileNames() {
    StringBuilder csv = new StringBuilder("filename,path\n");
    for (SyncTable.BaseFile base : table.baseFiles()) {
      csv.append(field(base.name()))
          .append(',')
          .append(field(base.partition() + "/" + base.name()))
          .append('\n');
    }
    return csv.toString();
  }

  private static String field(String text) {
    return '"' + text.replace("\"", "\"\"") + '"';
  }

  /** A bare {@code *.parquet} would also match the staged files and the history in .hoodie. */
  private List<String> wildcards(List<String> paths) {
    List<String> keys = table.definition().partitionFields();
    String label = keys.isEmpty() ? null : keys.get(0) + "=";
    boolean labelled = label != null && paths.stream().allMatch(path -> path.startsWith(label));
    return paths.stream()
        .map(
            path ->
                labelled
                    ? label
                    : path.startsWith(".")
                        ? path.substring(0, path.indexOf('/') + 1)
                        : path.substring(0, path.offsetByCodePoints(0, 1)))
        .distinct()
        .map(prefix -> prefix + "*.parquet")
        .toList();
  }

  private void checkPath(String path) {
    if ((root + path).chars().anyMatch(c -> c == '*' || c == '\n' || c == '\r')) {
      throw new LakeException(
          "BigQuery cannot be given the file "
              + Text.quote(root + "/" + path)
              + ", as its path holds a '*' or a line break. Copy the table to a path without one, with escaped partition values.");
    }
  }
}
