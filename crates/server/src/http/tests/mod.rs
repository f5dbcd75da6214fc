mod guard;
mod names;
