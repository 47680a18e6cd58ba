/** The tasks that keep the replicas. */
@NullMarked
package io.lake.replicate.sink;

import org.jspecify.annotations.NullMarked;
