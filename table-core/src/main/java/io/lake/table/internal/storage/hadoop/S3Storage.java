package io.lake.table.internal.storage.hadoop;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileSystem;

/** S3 through S3A, whose uploads are conditional only on request and from Hadoop 3.4.2 on. */
final class S3Storage extends HadoopStorage {
  private static final String IF_ABSENT = "fs.option.create.conditional.overwrite";
  private static final String IF_UNCHANGED = "fs.option.create.conditional.overwrite.etag";

  S3Storage(FileSystem client, String root) {
    super(client, root);
  }

  @Override
  protected boolean settlesRaces() throws IOException {
    return client.hasPathCapability(path(""), IF_ABSENT);
  }

  @Override
  protected boolean appearsOnClose(String path) {
    return true;
  }

  @Override
  protected OutputStream createNew(String path) throws IOException {
    return builder(path).must(IF_ABSENT, true).build();
  }

  @Override
  protected OutputStream createUnlessChanged(String path) throws IOException {
    if (settlesRaces() && client.getFileStatus(path(path)) instanceof EtagSource file) {
      return builder(path).overwrite(true).must(IF_UNCHANGED, file.getEtag()).build();
    }
    return create(path);
  }

  private FSDataOutputStreamBuilder<?, ?> builder(String path) {
    return client.createFile(path(path)).recursive();
  }
}
