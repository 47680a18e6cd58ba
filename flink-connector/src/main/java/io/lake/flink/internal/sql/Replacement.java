package io.lake.flink.internal.sql;

import io.lake.flink.internal.plan.LastStep;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.Intent;
import org.jspecify.annotations.Nullable;

/** Says that a sink's table is to take the place of another once it is complete. */
public interface Replacement {
  /** The table that goes. */
  TableLocation replaced();

  /**
   * The step that ends the job.
   *
   * @param basis the state of the replaced table that the query reads; null if it does not
   */
  LastStep swap(Intent.@Nullable Basis basis);
}
