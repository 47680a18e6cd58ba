package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.Records;
import io.lake.ingest.input.SourceFile;
import io.lake.ingest.schema.ColumnNames;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The files of a source that a table has not read. A file is known by its content: one that has
 * grown gives its new rows, also after it has {@link FileMoves moved}, and one with other content
 * is a new file.
 *
 * @param keyed whether a row that is read again replaces what it gave before
 */
record FileFeed(SourceRequest source, Map<String, String> storage, boolean keyed) implements Feed {

  /**
   * @param replaced whether the table has read other content under this name
   * @param cut whether the first unread row has been read before, when it was half written
   */
  record Unread(
      String name, SourceFile file, String digest, long rowsRead, boolean replaced, boolean cut)
      implements Piece {
    @Override
    public Records open(InputSettings settings) throws IOException {
      Records records = file.open(settings);
      // Half a line passes for a row only if it ends inside the last column of a CSV file.
      List<String> columns = records.columns();
      if (cut
          && !records.hasOpenColumns()
          && !columns.isEmpty()
          && ColumnNames.find(settings.identity().columns(), columns.get(columns.size() - 1))
              >= 0) {
        records.close();
        throw halfWritten(file);
      }
      return records;
    }

    @Override
    public boolean isDivisible() {
      return true;
    }

    @Override
    public String positionAfter(long rows, boolean end) {
      return new FilePosition(file.length(), file.modified(), digest, rows, end, false).toString();
    }

    @Override
    public String toString() {
      return file.toString();
    }
  }

  List<SourceFile> list() throws IOException {
    return SourceFile.list(source.location(), storage);
  }

  String nameOf(SourceFile file) {
    return prefixOf(file) + file.path();
  }

  /** What the names of this file and the source's others start with. */
  String prefixOf(SourceFile file) {
    return "file:"
        + Objects.requireNonNullElse(source.id(), file.directory().path().replaceFirst("/$", ""))
        + "/";
  }

  static boolean startsWith(SourceFile file, FilePosition read) throws IOException {
    return read.describes(file)
        || (read.length() <= file.length() && read.digest().equals(file.digest(read.length())));
  }

  /** Null if the table has all of the file. */
  @Nullable Unread unread(SourceFile file, Map<String, String> positions) throws IOException {
    String name = nameOf(file);
    String text = positions.get(name);
    if (text == null) {
      return new Unread(name, file, file.digest(file.length()), 0, false, false);
    }
    FilePosition read = FilePosition.parse(text);
    boolean sameLength = read.length() == file.length();
    boolean sameStart = startsWith(file, read);
    if (sameStart && sameLength) {
      Unread same = new Unread(name, file, read.digest(), read.rows(), false, false);
      // Noted in memory only, so that a file that was merely touched is compared once in a run.
      positions.put(name, same.positionAfter(read.rows(), read.done()));
      return read.done() ? null : same;
    }
    boolean lastRowChanged = sameStart && read.rows() > 0 && file.isInsideLine(read.length());
    if (lastRowChanged && !keyed) {
      throw halfWritten(file);
    }
    long rowsRead = !sameStart ? 0 : lastRowChanged ? read.rows() - 1 : read.rows();
    return new Unread(
        name,
        file,
        file.digest(file.length()),
        rowsRead,
        !sameStart && read.rows() > 0,
        lastRowChanged);
  }

  static LakeException halfWritten(SourceFile file) {
    return new LakeException(
        file
            + " was read while its last line was half written, so the table may hold half a row. Roll back the commit that read it. Write files under a name that starts with '.' or '_', and then rename them.");
  }

  @Override
  public Cursor open(Map<String, String> positions) {
    return new Files(positions);
  }

  private final class Files implements Cursor {
    private static final int MOST_LISTINGS = 10;

    private final Map<String, String> positions;
    private final FileMoves moves;
    private final Deque<SourceFile> due = new ArrayDeque<>();
    private Set<SourceFile> seen = Set.of();
    private Map<String, String> moved = Map.of();
    private boolean listed;

    Files(Map<String, String> positions) {
      this.positions = positions;
      this.moves = new FileMoves(FileFeed.this, positions);
    }

    @Override
    public @Nullable Piece next() throws IOException {
      for (int listing = 1; ; listing++) {
        try {
          return nextListed();
        } catch (NoSuchFileException | EOFException changedSinceListed) {
          if (listing == MOST_LISTINGS) {
            throw changedSinceListed;
          }
          due.clear();
          listed = false;
        }
      }
    }

    @Override
    public Map<String, String> moved() {
      return moved;
    }

    private @Nullable Piece nextListed() throws IOException {
      if (!listed && !source.isContinuous()) {
        due.addAll(moves.follow(list()));
        listed = true;
      }
      while (!due.isEmpty()) {
        Unread piece = unread(due.remove(), positions);
        if (piece != null) {
          // To read it now would overwrite a position whose content may have moved.
          if (piece.replaced()
              && !FilePosition.parse(requireNonNull(positions.get(piece.name()))).gone()) {
            throw new NoSuchFileException(piece.toString());
          }
          moved = moves.takeWith(piece.file());
          return piece;
        }
      }
      if (source.isContinuous()) {
        // Taken after the reader's pause: a file must look the same twice, as it may be being
        // written.
        List<SourceFile> files = list();
        if (files.stream().anyMatch(file -> seen.contains(file) && !isRead(file))) {
          moves.follow(files).stream().filter(seen::contains).forEach(due::add);
        }
        seen = Set.copyOf(files);
      }
      return null;
    }

    private boolean isRead(SourceFile file) {
      String text = positions.get(nameOf(file));
      FilePosition read = text == null ? FilePosition.NONE : FilePosition.parse(text);
      return read.done() && read.describes(file);
    }
  }
}
