package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.Map;
import org.apache.flink.configuration.GlobalConfiguration;

/** Keeps secrets out of the catalog's files, which whoever can read the warehouse can read. */
final class Secrets {
  private Secrets() {}

  static void refuse(Map<String, String> options) {
    for (String key : options.keySet()) {
      if (GlobalConfiguration.isSensitive(key)) {
        throw new LakeException(
            "The option "
                + Text.quote(key)
                + " looks like a secret, and the catalog stores none. Put it in the cluster's configuration.");
      }
    }
  }
}
