package io.lake.ingest;

import io.lake.LakeException;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.SourceFile;
import io.lake.ingest.input.SourceFormat;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;

/** A file, or a directory of them. */
final class FilesInput implements Input {
  private final IngestRequest request;
  private final FileFeed feed;
  private final List<SourceFile> files;
  private final List<RecordSource> unread = new ArrayList<>();

  FilesInput(IngestRequest request, Map<String, String> committed, Reporter reporter)
      throws IOException {
    this.request = request;
    Map<String, String> positions = new HashMap<>(committed);
    // A query may have made another key of half a row.
    boolean keyed =
        !request.key().isEmpty() && request.transform() == null && !request.accumulates();
    feed = new FileFeed(request.source(), request.table().settings(), keyed);
    files = feed.list();
    if (files.isEmpty() && positions.isEmpty() && !request.source().isContinuous()) {
      throw new LakeException(
          "The directory "
              + request.source()
              + " has no input files. Names that start with '.' or '_' are skipped.");
    }
    for (SourceFile file : new FileMoves(feed, positions).follow(files)) {
      if (!positions.containsKey(feed.nameOf(file))) {
        unread.add(file);
        continue;
      }
      FileFeed.Unread rest = feed.unread(file, positions);
      if (rest != null) {
        unread.add(rest);
        if (rest.replaced()) {
          reporter.message(
              "Note: "
                  + file
                  + " has other content than when it was read, and is read as a new file.");
        }
      }
    }
    if (unread.size() < files.size()) {
      reporter.message(
          "Note: passing over "
              + Text.count(files.size() - unread.size(), "file")
              + " that the table already has.");
    }
  }

  @Override
  public List<? extends RecordSource> samples() {
    // A transform needs the source's columns even when there is nothing to read.
    return unread.isEmpty() && request.transform() != null ? files : unread;
  }

  @Override
  public boolean isEmpty() {
    return unread.isEmpty();
  }

  @Override
  public boolean marksDeletes() {
    return request.source().format() == SourceFormat.DEBEZIUM_JSON;
  }

  @Override
  public DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> read(
      StreamExecutionEnvironment flink, GrowingPlan.Seed seed) {
    return FeedSource.read(flink, feed, seed);
  }

  @Override
  public String toString() {
    return request.source().isContinuous()
        ? request.source().location()
        : Text.count(unread.size(), "file");
  }
}
