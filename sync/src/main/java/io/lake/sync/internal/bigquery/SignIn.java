package io.lake.sync.internal.bigquery;

import com.google.auth.Credentials;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.NoCredentials;
import io.lake.LakeException;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds BigQuery's credentials in the settings that Cloud Storage is given. */
final class SignIn {
  private static final List<String> KEY_FILE_SETTINGS =
      List.of(
          TableLocation.GCP_CREDENTIALS_FILE,
          "hadoop.fs.gs.auth.service.account.json.keyfile",
          "hadoop.google.cloud.auth.service.account.json.keyfile");

  private SignIn() {}

  static Credentials credentials(Map<String, String> storageSettings, @Nullable String endpoint) {
    for (String setting : KEY_FILE_SETTINGS) {
      String file = storageSettings.get(setting);
      if (file != null) {
        return fromKeyFile(setting, file);
      }
    }
    // An emulator needs none, and the machine's own token must not travel unencrypted.
    if (endpoint != null && endpoint.startsWith("http://")) {
      return NoCredentials.getInstance();
    }
    try {
      return GoogleCredentials.getApplicationDefault();
    } catch (IOException e) {
      throw new LakeException(
          "There are no credentials for BigQuery. Set '"
              + TableLocation.GCP_CREDENTIALS_FILE
              + "' to a service account's key file, or run `gcloud auth application-default login`.",
          e);
    }
  }

  private static Credentials fromKeyFile(String setting, String file) {
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      return ServiceAccountCredentials.fromStream(in);
    } catch (IOException | RuntimeException e) {
      // The parser's own message may quote the file, which holds a secret.
      throw new LakeException(
          "'"
              + setting
              + "' does not name a service account's key file that this machine can read ("
              + e.getClass().getSimpleName()
              + "). Give the path of its JSON key.");
    }
  }
}
