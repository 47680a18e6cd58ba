package io.lake.table.spi.table;

import io.lake.LakeException;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.storage.Storage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/** Lake's files of settings: Java properties with a version. */
public final class PropertyFiles {
  private static final String VERSION_KEY = "version";
  private static final String VERSION = "1";

  private PropertyFiles() {}

  public static byte[] encode(Map<String, String> values) throws IOException {
    Properties properties = new Properties();
    properties.putAll(values);
    properties.setProperty(VERSION_KEY, VERSION);
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    properties.store(content, null);
    return content.toByteArray();
  }

  /** No values if the file does not exist. */
  public static Map<String, String> read(Storage storage, String path) throws IOException {
    Properties properties = new Properties();
    try {
      properties.load(new ByteArrayInputStream(storage.read(path)));
    } catch (NoSuchFileException e) {
      return Map.of();
    } catch (IllegalArgumentException e) {
      throw new DamagedFileException(storage, path, "it is not a properties file");
    }
    if (!VERSION.equals(properties.remove(VERSION_KEY))) {
      throw new LakeException(
          "The file "
              + Text.quote(storage.location() + "/" + path)
              + " is not of version "
              + VERSION
              + ". Use the Lake that wrote it, or put it back from a backup.");
    }
    Map<String, String> values = new TreeMap<>();
    properties.forEach((key, value) -> values.put((String) key, (String) value));
    return values;
  }

  /** The values whose keys start with the prefix, without it. */
  public static Map<String, String> section(Map<String, String> values, String prefix) {
    Map<String, String> section = new TreeMap<>();
    values.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            section.put(key.substring(prefix.length()), value);
          }
        });
    return section;
  }
}
