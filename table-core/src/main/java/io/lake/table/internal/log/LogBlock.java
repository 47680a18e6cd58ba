package io.lake.table.internal.log;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.table.InstantTime;
import java.util.Map;

/**
 * A block's header, and where its content is in the file.
 *
 * @param type one of {@link LogFormat}'s block types
 */
record LogBlock(int type, Map<Integer, String> header, long contentOffset, long contentLength) {

  InstantTime instant() {
    return time(LogFormat.HEADER_INSTANT, "instant");
  }

  /** The instant whose blocks a command block cancels. */
  InstantTime rolledBackInstant() {
    String command = required(LogFormat.HEADER_COMMAND, "command");
    if (!command.equals("0")) {
      throw new UnsupportedLogException("the log command " + Text.quote(command));
    }
    return time(LogFormat.HEADER_TARGET_INSTANT, "target instant");
  }

  String schema() {
    if (Boolean.parseBoolean(header.get(LogFormat.HEADER_PARTIAL))) {
      throw new UnsupportedLogException("partial updates");
    }
    return required(LogFormat.HEADER_SCHEMA, "schema");
  }

  /** Whether log compaction wrote the block. The blocks that it sums up stay in the slice. */
  boolean isSummary() {
    return header.containsKey(LogFormat.HEADER_COMPACTED_INSTANTS);
  }

  private InstantTime time(int key, String name) {
    String text = required(key, name);
    try {
      return new InstantTime(text);
    } catch (LakeException e) {
      throw new MalformedDataException("a block's " + name + " is " + Text.quote(text));
    }
  }

  private String required(int key, String name) {
    String value = header.get(key);
    if (value == null) {
      throw new MalformedDataException("a block's header has no " + name);
    }
    return value;
  }
}
