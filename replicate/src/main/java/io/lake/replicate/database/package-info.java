/** What replication needs of a database, whichever it is. */
@NullMarked
package io.lake.replicate.database;

import org.jspecify.annotations.NullMarked;
