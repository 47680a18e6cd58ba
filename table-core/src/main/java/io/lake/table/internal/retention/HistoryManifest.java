package io.lake.table.internal.retention;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.timeline.HistoryFile;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The manifest of the timeline's history, which names every live history file.
 *
 * @param files oldest first
 */
public record HistoryManifest(long version, List<HistoryFile> files) {
  public static final String DIRECTORY = TableProperties.TIMELINE + "/history";
  static final String VERSION_FILE = "_version_";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String WRITABLE_NAME = "\\d{17}_\\d{17}_\\d\\.parquet";

  public static HistoryManifest read(Storage storage) throws IOException {
    String path = DIRECTORY + "/" + VERSION_FILE;
    if (!storage.exists(path)) {
      return new HistoryManifest(0, List.of());
    }
    String version = new String(storage.read(path), US_ASCII).trim();
    if (!version.matches("\\d{1,18}")) {
      throw new DamagedFileException(storage, path, "it is not a number");
    }
    String manifest =
        DIRECTORY + "/" + new HistoryManifest(Long.parseLong(version), List.of()).manifestName();
    List<HistoryFile> files = new ArrayList<>(HistoryFile.listedIn(storage, manifest));
    if (!files.stream().allMatch(file -> file.name().matches(WRITABLE_NAME))) {
      throw new DamagedFileException(storage, manifest, "it names a file that is no history file");
    }
    files.sort(Comparator.comparing(HistoryFile::first));
    if (files.isEmpty()) {
      throw new DamagedFileException(storage, manifest, "it names no file");
    }
    return new HistoryManifest(Long.parseLong(version), files);
  }

  String manifestName() {
    return "manifest_" + version;
  }

  /** The names in the history directory that this version consists of. */
  List<String> names() {
    return Stream.concat(
            Stream.of(VERSION_FILE, manifestName()), files.stream().map(HistoryFile::name))
        .toList();
  }

  byte[] manifest() throws IOException {
    ObjectNode root = JSON.createObjectNode();
    ArrayNode list = root.putArray("files");
    files.forEach(
        file -> list.addObject().put("fileName", file.name()).put("fileLen", file.length()));
    return JSON.writeValueAsBytes(root);
  }
}
