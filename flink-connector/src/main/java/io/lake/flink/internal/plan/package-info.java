/** What the sink learns from the job that feeds it, and the steps that it adds to that job. */
@NullMarked
package io.lake.flink.internal.plan;

import org.jspecify.annotations.NullMarked;
