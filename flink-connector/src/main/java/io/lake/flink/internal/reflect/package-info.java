/** Reaches what Flink's API does not show of a planned job. */
@NullMarked
package io.lake.flink.internal.reflect;

import org.jspecify.annotations.NullMarked;
