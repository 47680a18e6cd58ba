/** Source tables and their values, as both ends of the job know them. */
@NullMarked
package io.lake.replicate.model;

import org.jspecify.annotations.NullMarked;
