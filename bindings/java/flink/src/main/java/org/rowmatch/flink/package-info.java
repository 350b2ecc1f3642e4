/** Decides the events of a Flink job, with rules that can change while it runs. */
package org.rowmatch.flink;
