package io.lake.table.spi.location;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The options that go to a storage client. Their values may be secrets, so none is ever shown. */
final class StorageSettings {

  private static final String HADOOP = "hadoop.";
  private static final String OLD_PREFIX = "properties.";

  private StorageSettings() {}

  static boolean isSetting(String key) {
    return key.equals(TableLocation.GCP_CREDENTIALS_FILE)
        || key.startsWith(HADOOP)
        || key.startsWith(OLD_PREFIX + HADOOP);
  }

  /** The storage settings among a table's options, each in its one spelling. */
  static Map<String, String> among(Map<String, String> options) {
    Map<String, String> settings = new HashMap<>();
    options.forEach(
        (key, value) -> {
          if (isSetting(key)) {
            String name = key.startsWith(OLD_PREFIX) ? key.substring(OLD_PREFIX.length()) : key;
            String other = settings.put(name, value);
            if (other != null && !other.equals(value)) {
              throw new LakeException(
                  "The options "
                      + Text.quote(name)
                      + " and "
                      + Text.quote(OLD_PREFIX + name)
                      + " differ. Give one of them.");
            }
          }
        });
    // A key file that is given to the storage connector serves BigQuery too.
    for (String spelling : List.of("fs.gs.", "google.cloud.")) {
      String file = settings.get(HADOOP + spelling + "auth.service.account.json.keyfile");
      if (file != null) {
        settings.putIfAbsent(TableLocation.GCP_CREDENTIALS_FILE, file);
      }
    }
    return Map.copyOf(settings);
  }

  /** Like {@link #among}, where nothing else may be given. */
  static Map<String, String> require(Map<String, String> settings) {
    for (String key : settings.keySet()) {
      if (!isSetting(key)) {
        throw new LakeException(
            "Unknown storage option "
                + Text.quote(key)
                + ". Give '"
                + TableLocation.GCP_CREDENTIALS_FILE
                + "', or a Hadoop setting with 'hadoop.' in front, such as 'hadoop.fs.s3a.endpoint'.");
      }
    }
    return among(settings);
  }

  /** The Hadoop settings, under Hadoop's own names. */
  static Map<String, String> hadoop(Map<String, String> settings) {
    Map<String, String> hadoop = new HashMap<>();
    settings.forEach(
        (key, value) -> {
          if (key.startsWith(HADOOP)) {
            hadoop.put(key.substring(HADOOP.length()), value);
          }
        });
    return hadoop;
  }
}
