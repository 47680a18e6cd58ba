package io.lake.table.internal.write;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.zip.CRC32C;

/** The parts of one file group and instant, one after another, as a log file. */
record GatheredLog(FileName name, String stagedPath, List<LogPart> parts)
    implements FileBuffer<WrittenFile> {
  @Override
  public long bytes() {
    return sum(part -> part.blocks().length);
  }

  @Override
  public WrittenFile stage(Storage storage) throws IOException {
    long length = bytes();
    CRC32C checksum = new CRC32C();
    try (OutputStream out = LogBuffer.create(storage, stagedPath, length)) {
      for (LogPart part : parts) {
        out.write(part.blocks());
        checksum.update(part.blocks());
      }
    }
    long inserts = sum(LogPart::inserts);
    long updates = sum(LogPart::updates);
    long deletes = sum(LogPart::deletes);
    DataFile file =
        new DataFile(
            parts.get(0).group().partition(),
            name,
            length,
            checksum.getValue(),
            inserts + updates + deletes);
    return new WrittenFile(stagedPath, file, inserts, updates, deletes);
  }

  @Override
  public void release() {
    parts.clear();
  }

  private long sum(ToLongFunction<LogPart> figure) {
    return parts.stream().mapToLong(figure).sum();
  }
}
