/** Many tables in one job. A table belongs to one task, which writes, commits and compacts it. */
@NullMarked
package io.lake.flink.internal.tables;

import org.jspecify.annotations.NullMarked;
