package io.lake.table.internal.merge;

import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.log.LogRecords;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;

/** The inputs of a merge, base file and logs. Each can be read repeatedly, in the same order. */
record SliceInput(Storage storage, FileSlice slice, MergeRules rules, Selection selection) {
  static final Schema NO_COLUMNS = SchemaBuilder.record("keys").fields().endRecord();

  RecordBatches logs(Schema readSchema) {
    return new LogRecords(storage, slice.logs(), readSchema, rules::isVisible);
  }

  RecordBatches base(Schema readSchema) throws IOException {
    DataFile base = slice.base();
    if (base == null || !mayHoldWantedKey(base)) {
      return RecordBatches.NONE;
    }
    List<RowGroupFilter> filters = new ArrayList<>();
    // Under event-time rules, a base row that the query drops may still beat a log row it wants.
    if (rules.orderingColumn() == null || slice.logs().isEmpty()) {
      filters.addAll(selection.statistics());
    }
    selection.lookupFilter().ifPresent(filters::add);
    return BaseFileReader.open(storage, base, readSchema, filters);
  }

  private boolean mayHoldWantedKey(DataFile base) throws IOException {
    List<Bytes> lookups = selection.lookups();
    return lookups == null
        || lookups.stream().anyMatch(BaseFileReader.keyFilter(storage, base)::mightContain);
  }
}
