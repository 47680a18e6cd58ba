package io.lake.sync.internal.bigquery;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.sync.SyncSource;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The side of a sync that lives in BigQuery: its tables and views. */
final class Definitions {
  private final BigQueryApi api;
  private final boolean replace;

  Definitions(BigQueryApi api, boolean replace) {
    this.api = api;
    this.replace = replace;
  }

  /** Refuses a missing dataset, and names that others have taken. It changes nothing. */
  void check(List<Definition> wanted) throws IOException {
    api.datasetLocation();
    for (Definition definition : wanted) {
      checkOwner(definition, api.find(definition.name()));
    }
  }

  /** Runs the DDL of those that are not as wanted, and returns how many that was. */
  int apply(List<Definition> wanted, SyncSource source) throws IOException {
    Map<Definition, Optional<BigQueryApi.Existing>> outdated = new LinkedHashMap<>();
    for (Definition definition : wanted) {
      Optional<BigQueryApi.Existing> existing = api.find(definition.name());
      checkOwner(definition, existing);
      if (existing.filter(found -> found.description().contains(definition.mark())).isEmpty()) {
        outdated.put(definition, existing);
      }
    }
    for (Map.Entry<Definition, Optional<BigQueryApi.Existing>> change : outdated.entrySet()) {
      Definition definition = change.getKey();
      String type = definition.view() ? "VIEW" : "EXTERNAL";
      source.checkNotFenced();
      // OR REPLACE does not turn one kind of table into another.
      if (change.getValue().filter(found -> !found.type().equals(type)).isPresent()) {
        api.drop(definition.name());
      }
      api.execute(definition);
    }
    return outdated.size();
  }

  /** Drops the tables that this sync made for another mode. */
  void dropOthers(Plan plan, SyncSource source) throws IOException {
    Definition main = plan.main();
    for (String suffix : List.of(Planner.FILES, Planner.VERSIONS, Planner.MANIFEST)) {
      Destination name = main.name().withSuffix(suffix);
      if (plan.definitions().stream().noneMatch(definition -> definition.name().equals(name))
          && api.find(name)
              .filter(found -> found.description().contains(main.ownerMark()))
              .isPresent()) {
        source.checkNotFenced();
        api.drop(name);
      }
    }
  }

  private void checkOwner(Definition wanted, Optional<BigQueryApi.Existing> existing) {
    if (!replace
        && existing
            .filter(found -> !found.description().contains(wanted.ownerMark()))
            .isPresent()) {
      throw new LakeException(
          "BigQuery already has "
              + Text.quote(wanted.name().toString())
              + ", and Lake did not make it for this table. Choose another name, or set '"
              + BigQuerySettings.PREFIX
              + "replace' (--replace) to replace it along with any rows that it stores.");
    }
  }
}
