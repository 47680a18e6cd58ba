package io.lake.ingest;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Where a run's jobs execute: on a cluster, or on a Flink inside this process. */
public interface Environments {
  /** The settings that a job starts from. */
  Configuration defaults();

  /** An environment with these settings, which should start from {@link #defaults}. */
  StreamExecutionEnvironment environment(Configuration settings);
}
