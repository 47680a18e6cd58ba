package io.lake.sync.internal.bigquery;

import io.lake.LakeException;
import io.lake.sync.internal.bigquery.BigQueryApi.Existing;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.sync.SyncSource;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The side of a sync that lives in BigQuery: its tables and views. */
record Definitions(BigQueryApi api, boolean replace) {
  /** Refuses a missing dataset, and names that others have taken. It changes nothing. */
  void check(List<Definition> wanted) throws IOException {
    api.datasetLocation();
    for (Definition definition : wanted) {
      findReplaceable(definition);
    }
  }

  /** Runs the DDL of those that are not as wanted, and returns how many that was. */
  int apply(List<Definition> wanted, SyncSource source) throws IOException {
    Map<Definition, @Nullable Existing> outdated = new LinkedHashMap<>();
    for (Definition definition : wanted) {
      Existing existing = findReplaceable(definition);
      if (existing == null || !existing.description().contains(definition.mark())) {
        outdated.put(definition, existing);
      }
    }
    for (Map.Entry<Definition, @Nullable Existing> change : outdated.entrySet()) {
      Definition definition = change.getKey();
      String type = definition.view() ? "VIEW" : "EXTERNAL";
      source.checkNotFenced();
      // OR REPLACE does not turn one kind of table into another.
      if (change.getValue() != null && !change.getValue().type().equals(type)) {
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
      if (plan.definitions().stream().noneMatch(definition -> definition.name().equals(name))) {
        Existing existing = api.find(name);
        if (existing != null && existing.description().contains(main.ownerMark())) {
          source.checkNotFenced();
          api.drop(name);
        }
      }
    }
  }

  /** What has the name now, if anything. Refuses it if it is not this sync's to replace. */
  private @Nullable Existing findReplaceable(Definition wanted) throws IOException {
    Existing existing = api.find(wanted.name());
    if (!replace && existing != null && !existing.description().contains(wanted.ownerMark())) {
      throw new LakeException(
          "BigQuery already has "
              + Text.quote(wanted.name().toString())
              + ", and Lake did not make it for this table. Choose another name, or set '"
              + BigQuerySettings.PREFIX
              + "replace' (--replace) to replace it along with any rows that it stores.");
    }
    return existing;
  }
}
