package io.lake.table;

import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import java.util.List;

/** A table at one point on its timeline. It stays readable until that point is cleaned. */
public final class Snapshot {

  private final TableSnapshot snapshot;

  Snapshot(TableSnapshot snapshot) {

    this.snapshot = snapshot;
  }

  /** The instant to give to {@link Scan#changesAfter} of a later snapshot so as to miss nothing. */
  public String instant() {
    return snapshot.settledUpTo().text();
  }

  public List<String> columns() {
    return Schemas.columnNames(snapshot.definition().schema());
  }

  /** The columns and their types, as the JSON of an Avro record schema. */
  public String avroSchema() {
    return snapshot.definition().schema().toString();
  }

  public List<String> keyColumns() {
    return snapshot.definition().keyFields();
  }

  public List<String> partitionColumns() {
    return snapshot.definition().partitionFields();
  }

  /** The files that hold the snapshot's rows, by file group. */
  public List<TableFile> files() {
    return snapshot.slices().stream()
        .flatMap(slice -> slice.files().stream())
        .map(TableFile::of)
        .toList();
  }

  /** A scan of all rows and columns, to narrow down. */
  public Scan scan() {
    return new Scan(snapshot, columns(), ScanRequest.ALL);
  }
}
