package io.lake.ingest;

import io.lake.ingest.input.Identity;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.MessageSchemas;
import io.lake.ingest.input.OldRows;
import io.lake.ingest.input.SourceFile;
import io.lake.ingest.input.SourceFormat;
import io.lake.ingest.schema.TextFormats;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;

/** Reads files as {@code ingest --key id} reads them for a new table, but without a Flink job. */
final class DryLoad {
  static final InputSettings NO_SETTINGS =
      new InputSettings(
          List.of(),
          new Identity(List.of(), List.of()),
          List.of(),
          null,
          false,
          null,
          OldRows.NONE);

  SourceFormat format;
  String encoding;
  String ordering;
  List<String> partitions;
  List<String> ignored = List.of();
  Map<String, String> options = Map.of();

  private final Messages messages = new Messages();
  private String schema;

  DryLoad schema(String columns) {
    schema = columns;
    return this;
  }

  String messages() {
    return messages.toString();
  }

  List<String> rows(Path source) throws IOException {
    List<SourceFile> files = SourceFile.list(source.toString(), Map.of());
    IngestPlan plan = plan(source, files);
    List<String> rows = new ArrayList<>();
    for (SourceFile file : files) {
      try (RecordRows recordRows = RecordRows.open(file, () -> plan)) {
        for (RowData row = recordRows.next(); row != null; row = recordRows.next()) {
          // The last four columns are a carrier's.
          rows.add(row.toString().replaceFirst(",null(,(null|\\[[\\d, -]*])){3}\\)$", ")"));
        }
      }
    }
    return rows;
  }

  IngestRequest request(SourceRequest source, Path table) {
    return new IngestRequest(
        source,
        null,
        TableLocation.of(table.toString()),
        List.of("id"),
        ordering,
        partitions,
        null,
        schema,
        ignored,
        List.of(),
        false,
        false,
        encoding,
        new TextFormats(null, TextFormats.Numbers.PLAIN),
        options,
        false);
  }

  private IngestPlan plan(Path source, List<SourceFile> files) throws IOException {
    IngestRequest request =
        request(
            new SourceRequest(
                source.toString(), format, null, null, new MessageSchemas(null, null), Map.of()),
            source.resolveSibling("table"));
    Findings findings = new Findings();
    while (true) {
      try {
        return new IngestPlanner(
                request, null, request.identity(null), files, format != null, findings, messages)
            .plan();
      } catch (MisfitException e) {
        findings.failedAt(e);
      }
    }
  }
}
