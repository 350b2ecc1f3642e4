//! The native half of the npm package. Its interface is described in `src/native.ts`.

mod shortcut;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use napi::bindgen_prelude::*;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use rowmatch_wire::{Loaded, guarded};

/// One owner's share of a model, until it is closed.
type Slot = Rc<RefCell<Option<Arc<Loaded>>>>;

/// A compiled model.
#[napi(custom_finalize)]
pub struct Compiled {
    slot: Slot,
    /// What the garbage collector has been told that it holds.
    size: i64,
}

/// A new model, or why there is none.
type Loading = Either<Compiled, String>;

fn adopt(env: &Env, loaded: std::result::Result<Loaded, String>) -> Result<Loading> {
    match loaded {
        Ok(loaded) => Compiled::new(env, Arc::new(loaded)).map(Either::A),
        Err(why) => Ok(Either::B(why)),
    }
}

impl Compiled {
    fn new(env: &Env, loaded: Arc<Loaded>) -> Result<Compiled> {
        let size = loaded.size() as i64;
        env.adjust_external_memory(size)?;
        Ok(Compiled { slot: Rc::new(RefCell::new(Some(loaded))), size })
    }

    fn loaded(&self) -> Result<Arc<Loaded>> {
        self.slot.borrow().clone().ok_or_else(closed)
    }
}

fn closed() -> Error {
    Error::from_reason("the model is closed")
}

impl ObjectFinalize for Compiled {
    fn finalize(mut self, env: Env) -> Result<()> {
        self.close(&env)
    }
}

#[napi]
impl Compiled {
    /// The reply to a request.
    #[napi]
    pub fn serve(&self, request: &[u8]) -> Result<Buffer> {
        Ok(self.loaded()?.serve(request).into())
    }

    /// The same on another thread.
    #[napi]
    pub fn serve_async(&self, request: &[u8]) -> Result<AsyncTask<Serve>> {
        Ok(AsyncTask::new(Serve(self.loaded()?, request.to_vec())))
    }

    /// A function that answers the request in `buffer` in place, or returns a reply that is too long.
    #[napi]
    pub fn shortcut<'e>(&self, env: &'e Env, buffer: Uint8Array) -> Result<Unknown<'e>> {
        shortcut::create(env, self.slot.clone(), buffer)
    }

    /// The same model, which stays open when this one is closed.
    #[napi]
    pub fn share(&self, env: &Env) -> Result<Compiled> {
        Compiled::new(env, self.loaded()?)
    }

    /// Why the callers of `old` could not carry on with this, if so.
    #[napi]
    pub fn objection_to_replacing(&self, old: &Compiled) -> Result<Option<String>> {
        Ok(self.loaded()?.check_replaces(&*old.loaded()?).err())
    }

    /// Gives `report` each new state of the files. It does not keep the process alive.
    #[napi]
    pub fn watch(&self, report: Function<'_, Loading, ()>) -> Result<Watch> {
        let report = report.build_threadsafe_function().weak::<true>();
        let report = report.build_callback(|call| adopt(&call.env, call.value))?;
        let report = move |change| _ = report.call(change, ThreadsafeFunctionCallMode::NonBlocking);
        let cannot = |why| Error::from_reason(format!("cannot watch the files: {why}"));
        Ok(Watch { watch: Some(self.loaded()?.watch(report).map_err(cannot)?) })
    }

    /// Gives up this share of the model.
    #[napi]
    pub fn close(&mut self, env: &Env) -> Result<()> {
        self.slot.take();
        env.adjust_external_memory(-std::mem::take(&mut self.size)).map(drop)
    }
}

/// Keeps files watched until it is closed or collected.
#[napi]
pub struct Watch {
    watch: Option<rowmatch::Watch>,
}

#[napi]
impl Watch {
    /// Ends the watching.
    #[napi]
    pub fn close(&mut self) {
        self.watch.take();
    }
}

/// Loads the model that `request` names.
#[napi]
pub fn load(env: &Env, request: &[u8]) -> Result<Loading> {
    adopt(env, guarded(|| Loaded::load(request)).map_err(Error::from_reason)?)
}

/// The same on another thread.
#[napi]
pub fn load_async(request: &[u8]) -> AsyncTask<Load> {
    AsyncTask::new(Load(request.to_vec()))
}

/// The position of the name that a key nearly is, or -1.
#[napi(catch_unwind)]
pub fn field_meant(request: &[u8]) -> i32 {
    rowmatch_wire::field_meant(request)
}

/// A request to load a model.
pub struct Load(Vec<u8>);

impl Task for Load {
    type Output = std::result::Result<Loaded, String>;
    type JsValue = Loading;

    fn compute(&mut self) -> Result<Self::Output> {
        guarded(|| Loaded::load(&self.0)).map_err(Error::from_reason)
    }

    fn resolve(&mut self, env: Env, loaded: Self::Output) -> Result<Loading> {
        adopt(&env, loaded)
    }
}

/// A request to a model.
pub struct Serve(Arc<Loaded>, Vec<u8>);

impl Task for Serve {
    type Output = Vec<u8>;
    type JsValue = Buffer;

    fn compute(&mut self) -> Result<Vec<u8>> {
        Ok(self.0.serve(&self.1))
    }

    fn resolve(&mut self, _: Env, reply: Vec<u8>) -> Result<Buffer> {
        Ok(reply.into())
    }
}
