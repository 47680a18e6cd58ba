package io.lake.ingest;

import io.lake.ingest.input.MessageSchemas;
import io.lake.ingest.input.SourceFormat;
import io.lake.table.spi.location.TableLocation;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What to read.
 *
 * @param id the name under which the table keeps the source's position; null to use its location
 * @param interval the time between the commits of a run that keeps watching; null for one that ends
 * @param kafka settings of Kafka's client, which may hold secrets
 */
public record SourceRequest(
    String location,
    @Nullable SourceFormat format,
    @Nullable String id,
    @Nullable Duration interval,
    MessageSchemas schemas,
    Map<String, String> kafka)
    implements Serializable {

  boolean isContinuous() {
    return interval != null;
  }

  boolean isTopic() {
    return location.startsWith(KafkaInput.SCHEME);
  }

  /** A name that starts with that of any source which this one could be a part of. */
  String name() {
    if (id != null) {
      return "id:" + id + "/";
    }
    if (isTopic()) {
      return "topic:" + location.substring(location.lastIndexOf('/') + 1) + "/";
    }
    return (TableLocation.of(location).path() + "/").replaceFirst("(?s)[*?\\[{].*", "");
  }

  @Override
  public String toString() {
    return location;
  }
}
