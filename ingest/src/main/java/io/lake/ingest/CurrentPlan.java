package io.lake.ingest;

import io.lake.ingest.input.RecordSource;
import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The plan by which one task makes rows. Only a {@link GrowingPlan} ever changes. */
interface CurrentPlan {
  IngestPlan get();

  /**
   * Goes over to a plan that has room for a record, or throws the record's misfit.
   *
   * @param samples gives that record again, among others
   */
  default void adapt(
      Threads.IoSupplier<List<? extends RecordSource>> samples, MisfitException misfit)
      throws IOException {
    throw misfit;
  }

  /** Called before a row is sent on, with the plan that has made it. */
  default void beforeRowOf(IngestPlan plan) throws IOException {}

  /** Positions that must be committed with the rows since the last call. */
  default Map<String, String> takePositions() {
    return Map.of();
  }
}
