package io.lake.table.internal.timeline;

import com.fasterxml.jackson.databind.JsonNode;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A Parquet file of archived instants, named {@code <first>_<last>_<level>.parquet}. Merging files
 * of one level makes one of the next.
 */
public record HistoryFile(String name, long length) {
  private static final Pattern NAME = Pattern.compile("\\d+_\\d+_\\d+\\.parquet");

  public HistoryFile(InstantTime first, InstantTime last, int level, long length) {
    this(first + "_" + last + "_" + level + ".parquet", length);
  }

  /** The entries of a history manifest, whose names are not checked. Hudi keeps no order. */
  public static List<HistoryFile> listedIn(Storage storage, String manifest) throws IOException {
    List<HistoryFile> files = new ArrayList<>();
    for (JsonNode file : MetadataReader.read(storage, manifest).path("files")) {
      files.add(new HistoryFile(file.path("fileName").asText(), file.path("fileLen").asLong()));
    }
    return files;
  }

  /** Whether the name says that the file may hold an instant. */
  public boolean covers(InstantTime time) {
    return NAME.matcher(name).matches()
        && part(0).compareTo(time.text()) <= 0
        && part(1).compareTo(time.text()) >= 0;
  }

  public InstantTime first() {
    return new InstantTime(part(0));
  }

  public int level() {
    return Integer.parseInt(part(2));
  }

  private String part(int index) {
    return name.split("[_.]", -1)[index];
  }
}
